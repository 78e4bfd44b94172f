"""Getting one picture from its Image API service."""

import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from deeptag.core.errors import UnreadableImage
from deeptag.core.settings import Settings
from deeptag.ingestion.remote.fetcher import Fetcher, Refused
from deeptag.ingestion.remote.iiif import json_ld
from deeptag.ingestion.remote.iiif.joining import join_tiles
from deeptag.ingestion.remote.iiif.offers import ImageService, Offer
from deeptag.jobs.workers import WorkerDied, WorkerPool


@dataclass(frozen=True)
class ServedPictures:
    settings: Settings
    pool: WorkerPool
    side: int

    def save(self, service: str, plain_url: str, fetcher: Fetcher, path: Path) -> None:
        """Only a refusal leads to the next best. After a passing fault, a smaller picture would stay for good."""
        try:
            info = fetcher.document(f"{service}/info.json", json_ld.parsed)
            self._first_granted(service, ImageService(info), fetcher, path)
        except Refused as refusal:
            with suppress(Refused):
                if plain_url:
                    return fetcher.save(plain_url, path)
            raise Refused(f"its image service gave no picture: {refusal}") from None

    def _first_granted(self, service: str, described: ImageService, fetcher: Fetcher, path: Path) -> None:
        refused: list[Offer] = []
        for offer in described.offers(self.side):
            try:
                if offer not in refused:
                    return self._take(service, offer, fetcher, path)
            except Refused as error:
                refused.append(offer)
                refusal = error
        raise refusal

    def _take(self, service: str, offer: Offer, fetcher: Fetcher, path: Path) -> None:
        if len(offer.tiles) == 1:
            return fetcher.save(service + offer.tiles[0].path, path)
        with tempfile.TemporaryDirectory(dir=self.settings.scratch) as folder:
            corners, room = {}, int(self.settings.max_upload_bytes)
            for place, tile in enumerate(offer.tiles):
                fetcher.save(service + tile.path, file := Path(folder, str(place)))
                corners[file] = (tile.left, tile.top)
                if (room := room - file.stat().st_size) < 0:
                    raise UnreadableImage("its tiles together are larger than the upload limit")
            try:
                self.pool.submit(
                    join_tiles, corners, offer.size, path, timeout=self.settings.decode_timeout
                ).result()
            except WorkerDied as error:
                raise UnreadableImage(f"joining its tiles failed: {error}") from None
