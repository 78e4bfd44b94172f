"""What the steps share: a running deployment, two callers, and the ids of what has been made."""

import itertools
import json
import secrets

from benchmarks.interfaces.growing import NAME
from deeptag.client import Client, ImageChange, NewKey
from deeptag.client.connection import Connection
from deeptag.core.reviews import Verdicts
from tests.processes import KEY

LARGE = 100_000
"""Work that takes minutes beyond this size is done there only on request."""


class Bench:
    def __init__(self, watch, url, folder, scratch, spare_photos):
        self.watch, self.url, self.scratch, self.spare_photos = watch, url, scratch, spare_photos
        self.client = Client(url, KEY)
        limited = self.client.issue_key(NewKey(holder="Sees no restricted image", role="curate")).key
        self.connections = [Connection(url, key, None) for key in (KEY, limited)]
        paths = json.loads(self.connections[0].send("GET", "/openapi.json"))["paths"]
        self.routes = {
            operation["operationId"]: (method.upper(), path)
            for path, operations in paths.items()
            for method, operation in operations.items()
        }
        self._record = folder / "made.json"
        self.known = {"name": NAME, "image_id": 1, "cluster": 1, "form": "csv"}
        self.known |= json.loads(self._record.read_text()) if self._record.exists() else {}
        self._turns = itertools.count()

    def make(self, key, name, call, up_to=None):
        """Something that later steps need. A kept deployment has it already."""
        wanted = key not in self.known or self.watch.singles_out(name)
        if wanted and self.watch.fits(up_to):
            self.known.setdefault(key, self.watch.regardless(name, call))
            self._record.write_text(json.dumps(self.known))

    def finished(self, job):
        return self.client.result(job, object)

    def job(self, name, start, up_to=None):
        return self.watch.once(name, lambda: self.finished(start()), up_to)

    def edit_something(self):
        """So that no read is answered from a memory of the same state."""
        turn = next(self._turns)
        change = ImageChange(**{"remove_tags" if turn % 2 else "add_tags": ["Seen"]})
        self.client.update_image(NAME, 2, change)
        verdict = Verdicts(reviewer="Second", **{"accept" if turn % 2 else "reject": [2]})
        self.client.record_verdicts(self.known["run_id"], verdict)


def fresh(stem):
    return f"{stem}-{secrets.token_hex(4)}"
