"""DeepTag as the search benchmarks call it: in this process, or through a client that costs little itself."""

import http.client
import json
import time
from contextlib import closing, contextmanager

import sqlalchemy as sa
from pydantic_core import to_json

from benchmarks.search.common import row_of
from deeptag.core.collections import NewCollection
from deeptag.core.jobs import UNFINISHED
from deeptag.core.scope import OWNER
from deeptag.core.settings import load_settings
from deeptag.storage import tables
from deeptag.wiring.embedded import embedded
from tests.processes import KEY

COLLECTION = "grown"


@contextmanager
def in_process(data, model):
    is_new = not data.exists()
    data.mkdir(parents=True, exist_ok=True)
    with embedded(load_settings(data=data), stays=False) as backend:
        if is_new:
            backend.ingestion.create_collection(OWNER, NewCollection(name=COLLECTION, models=[model]))
        yield backend


def load(backend, file):
    job = backend.ingestion.load_vectors(OWNER, COLLECTION, None, str(file.absolute()))
    state = sa.select(tables.jobs.c.status, tables.jobs.c.error).where(tables.jobs.c.id == job.id)
    while True:
        with backend.catalogue.database.read() as connection:
            status, error = connection.execute(state).one()
        if status not in UNFINISHED:
            assert status == "succeeded", error
            return
        time.sleep(0.05)


@contextmanager
def searching(url):
    """Yields a function from a query to the rows and scores of its hits."""
    headers = {"Authorization": f"Bearer {KEY}", "Content-Type": "application/json"}
    with closing(http.client.HTTPConnection(url.removeprefix("http://"))) as connection:

        def search(vector, **options):
            body = to_json({"vector": vector.tolist(), "k": 10, **options})
            connection.request("POST", f"/v1/collections/{COLLECTION}/search", body, headers)
            response = connection.getresponse()
            answer = json.load(response)
            assert response.status == 200, answer
            return {row_of(hit["filename"]): hit["score"] for hit in answer["hits"]}

        yield search
