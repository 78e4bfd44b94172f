"""What the recipes of one job read, copied before the first fit, so that the collection may change under them."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np

from deeptag.classification.crops import Crops, Reader, pictures_of
from deeptag.core.arrays import Ids, Vectors
from deeptag.jobs.running import RunningJob
from deeptag.storage import masters
from deeptag.storage.blobs import BlobStore
from deeptag.storage.crop_vectors import Crop
from deeptag.storage.statements import batches
from deeptag.storage.vectors import STORED_AS


class Materials:
    """A reader stands for its vectors, and None for the pictures themselves."""

    def __init__(self, job: RunningJob, blobs: BlobStore, crops: Crops, folder: Path) -> None:
        self.folder = folder
        self._job, self._blobs, self._crops = job, blobs, crops
        self._pictures: dict[Crop, Path] = {}
        self._rows: dict[Reader, dict[Crop, int]] = defaultdict(dict)

    def fetch(self, reader: Reader | None, crops: Sequence[Crop]) -> None:
        """Those of an image that was deleted or replaced meanwhile may stay out."""
        held = self.held(reader)
        wanted = [crop for crop in dict.fromkeys(crops) if crop not in held]
        if reader:
            self._fetch_vectors(reader, wanted)
        else:
            self._fetch_pictures(wanted)

    def held(self, reader: Reader | None) -> Collection[Crop]:
        return self._rows[reader] if reader else self._pictures

    def picture(self, crop: Crop) -> Path:
        return self._pictures[crop]

    def vectors(self, reader: Reader, crops: Sequence[Crop]) -> Vectors:
        rows = self._rows[reader]
        wanted: Ids = np.array([rows[crop] for crop in crops])
        return np.memmap(self._file(reader), STORED_AS, "r").reshape(len(rows), -1)[wanted]

    def _file(self, reader: Reader) -> Path:
        return self.folder / f"{list(self._rows).index(reader)}.vectors"

    def _fetch_vectors(self, reader: Reader, crops: Sequence[Crop]) -> None:
        rows = self._rows[reader]
        with self._file(reader).open("ab") as file:
            for batch in batches(crops):
                for crop, vector in self._crops.vectors(self._job, reader, batch).items():
                    rows[crop] = len(rows)
                    file.write(vector.astype(STORED_AS, copy=False).tobytes())
                self._job.advance(0)

    def _fetch_pictures(self, crops: Sequence[Crop]) -> None:
        """A box is cut from the master, as it will be when the classifier is used."""
        with self._job.view() as view:
            whole = pictures_of(view, [crop for crop in crops if crop.box is None])
        for crop, picture in whole.items():
            self._keep_picture(crop, self._blobs.get("previews", masters.preview_of(picture)))
            self._job.advance(0)
        for crop, file in self._crops.embedded(self._job, None, [crop for crop in crops if crop.box]):
            self._keep_picture(crop, file.preview)

    def _keep_picture(self, crop: Crop, jpeg: bytes) -> None:
        """Named by content, which is how a training finds its checkpoint again."""
        self._pictures[crop] = self.folder / f"{hashlib.sha256(jpeg).hexdigest()}.jpg"
        self._pictures[crop].write_bytes(jpeg)
