import threading
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from types import SimpleNamespace

import numpy as np

from deeptag.core.settings import Settings
from deeptag.gateway.renditions import IN_A_QUEUE, Renditions
from deeptag.imaging.previews import encode_preview
from deeptag.storage.blobs import FolderBlobStore

PUBLIC_SIDE = 1600


class HeldPool:
    """Decodes of the public's size wait until they are released."""

    def __init__(self):
        self.sides, self.released = [], threading.Event()

    def submit(self, function, path, side, limit, timeout):
        self.sides.append(side)
        assert side != PUBLIC_SIDE or self.released.wait(60)
        (done := Future()).set_result(b"sharp")
        return done


def test_a_crowd_on_a_public_link_gets_previews_shares_one_decode_and_leaves_room_for_keys(tmp_path):
    blobs, pool = FolderBlobStore(tmp_path / "blobs", tmp_path), HeldPool()
    preview, master = encode_preview(np.zeros((448, 448, 3), np.uint8)), blobs.put("originals", b"master")
    stored = {"content": master, "sha256": master, "preview": blobs.put("previews", preview)}
    picture = SimpleNamespace(**stored, original_stored=True, width=5000, height=5000)
    renditions = Renditions(Settings(), blobs, pool)

    with ThreadPoolExecutor(IN_A_QUEUE + 1) as crowd:
        asked = [crowd.submit(renditions.for_anyone, picture, PUBLIC_SIDE) for _ in range(IN_A_QUEUE + 1)]
        assert next(as_completed(asked, 60)).result().jpeg == preview
        assert renditions.of(picture, 2048).jpeg == b"sharp"
        pool.released.set()
    assert [one.result().jpeg for one in asked].count(b"sharp") == IN_A_QUEUE
    assert sorted(pool.sides) == [PUBLIC_SIDE, 2048]
