"""A caller who keeps uploading and searching through a fault, and remembers what was promised."""

import hashlib
import io
import itertools
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import httpx
import numpy as np
import psutil
from PIL import Image

from deeptag.core.errors import Overloaded, Unavailable
from deeptag.core.maintenance import VerifyResult
from tests.processes import KEY, eventually

DIMENSION = 2048
QUERY = [1.0] * DIMENSION

_SEEDS = itertools.count()


def new_picture(side=64):
    """A JPEG that differs from every other in this session, and so shares no stored file with them."""
    pixels = np.random.default_rng(next(_SEEDS)).integers(0, 256, (side, side, 3), np.uint8)
    Image.fromarray(pixels).save(file := io.BytesIO(), "JPEG")
    return file.getvalue()


def save_pictures(folder, count, side=64):
    folder.mkdir(exist_ok=True)
    paths = [folder / f"{number:03}.jpg" for number in range(count)]
    for path in paths:
        path.write_bytes(new_picture(side))
    return paths


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def patiently(call, seconds=120):
    """As a caller should: try again when told to."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            return call()
        except (Unavailable, Overloaded):
            if time.monotonic() > deadline:
                raise
            time.sleep(0.1)


def finished(client, job, kind):
    eventually(lambda: patiently(lambda: client.job(job.id)).finished)
    return patiently(lambda: client.result(job, kind))


def import_under_way(deployment, client, collection, folder):
    """Returns the job once some of its files are stored and some are not."""
    workers = deployment.workers("ingestion")
    # Held back past the interval between commits, so that the first comes early on a machine of any speed.
    _signal(workers, signal.SIGSTOP)
    try:
        job = client.import_folders(collection, [folder], copy_originals=True)
        eventually(lambda: client.job(job.id).status == "running")
        time.sleep(0.6)
    finally:
        _signal(workers, signal.SIGCONT)
    assert eventually(lambda: client.job(job.id).done) < client.job(job.id).total
    return job


def _signal(processes, number):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)


def assert_whole_and_searchable(client, collection):
    images = patiently(lambda: list(client.images(collection)))
    hits = patiently(lambda: client.search(collection, vector=QUERY, k=1000)).hits
    assert sorted(hit.id for hit in hits) == sorted(image.id for image in images)
    checked = finished(client, patiently(lambda: client.verify(collection)), VerifyResult)
    assert (checked.damaged, checked.away, checked.checked) == ([], [], len(images))


class Traffic:
    def __init__(self, url, collection):
        self._http = httpx.Client(
            base_url=f"{url}/v1/collections/{collection}",
            headers={"Authorization": f"Bearer {KEY}"},
            timeout=300,
            trust_env=False,
            verify=False,
        )
        self._stop = threading.Event()
        self.acknowledged = {}
        """Each image's bytes, by id."""
        self.searches = 0
        self.refusals = []
        self.unanswered = 0

    @contextmanager
    def flowing(self):
        with self._http, ThreadPoolExecutor(1) as thread:
            self._calling = thread.submit(self._call_until_stopped)
            try:
                self.wait_until_served()
                yield self
            finally:
                self._stop.set()
            self._calling.result()
            self._assert_promises_kept()

    def wait_until_served(self):
        uploads, searches = len(self.acknowledged), self.searches
        self.wait_until(lambda: len(self.acknowledged) > uploads + 1 and self.searches > searches + 1)

    def wait_until_refused(self):
        before = len(self.refusals) + self.unanswered
        self.wait_until(lambda: len(self.refusals) + self.unanswered > before)

    def wait_until(self, condition):
        eventually(lambda: self._calling.result() if self._calling.done() else condition())

    def _call_until_stopped(self):
        while not self._stop.wait(0.15):
            picture = new_picture()
            if answer := self._post("/images", files={"file": ("upload.jpg", picture)}):
                self.acknowledged[answer["id"]] = picture
            if answer := self._post("/search", json={"vector": QUERY, "k": 1000}):
                assert {hit["id"] for hit in answer["hits"]} >= self.acknowledged.keys()
                self.searches += 1

    def _post(self, path, **request):
        try:
            answer = self._http.post(path, **request)
        except httpx.TransportError:
            self.unanswered += 1
            return None
        if answer.is_success:
            return answer.json()
        assert answer.status_code in (429, 503), answer.text
        assert int(answer.headers["Retry-After"]) > 0
        self.refusals.append((path, answer.json()["detail"]))
        return None

    def _assert_promises_kept(self):
        for image_id, picture in self.acknowledged.items():
            assert self._http.get(f"/images/{image_id}/original").raise_for_status().content == picture
