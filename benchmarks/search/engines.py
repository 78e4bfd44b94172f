"""Each engine loads the vectors durably and indexes them, and then yields a search for each of its settings.

A search takes a vector and gives the rows of the ten nearest. The other engines return only ids and distances.
"""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from benchmarks.search import driving
from benchmarks.search.common import row_of, save_numbered
from benchmarks.search.driving import COLLECTION
from deeptag.client import ImportResult
from deeptag.core.scope import OWNER
from deeptag.core.search import SearchQuery
from tests.processes import eventually, server

BREADTHS = (40, 100, 200, 400, 1000)


def deeptag(folder, vectors, loading, model):
    file = save_numbered(folder / "v.npz", vectors)
    with driving.in_process(folder / "data", model) as backend:

        def search(vector):
            hits = backend.search.search(OWNER, COLLECTION, SearchQuery(vector=vector.tolist())).hits
            return [row_of(hit.filename) for hit in hits]

        with loading():
            driving.load(backend, file)
        yield "default", search


def deeptag_server(folder, vectors, loading, model):
    file = save_numbered(folder / "v.npz", vectors)
    with server(folder / "data") as running, running.client() as client:
        client.create_collection(COLLECTION, [model])
        with loading():
            client.result(client.load_vectors(COLLECTION, file), ImportResult)
        time.sleep(len(vectors) / 20_000)  # It is writing its snapshot.
        yield (
            "Python client",
            lambda q: [row_of(h.filename) for h in client.search(COLLECTION, vector=q).hits],
        )
        with driving.searching(running.url) as search:
            yield "http.client", search


def lancedb(folder, vectors, loading, graph):
    import lancedb
    import pyarrow as pa

    columns = {
        "id": range(len(vectors)),
        "vector": pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1]),
    }
    rows = pa.table(columns)
    with loading():
        table = lancedb.connect(folder).create_table(COLLECTION, rows)
        kind = lancedb.index.HnswSq if graph else lancedb.index.IvfRq
        table.create_index("vector", config=kind(distance_type="cosine"))

    def search(breadth, vector):
        query = table.search(vector).distance_type("cosine").limit(10).select(["id", "_distance"])
        query = (
            query.ef(breadth).refine_factor(2)
            if graph
            else query.nprobes(breadth // 5).refine_factor(breadth // 10)
        )
        return query.to_arrow()["id"].to_pylist()

    for breadth in BREADTHS:
        setting = f"ef {breadth}, refine 2" if graph else f"nprobes {breadth // 5}, refine {breadth // 10}"
        yield setting, partial(search, breadth)


def chroma(folder, vectors, loading, opened):
    with opened(folder) as client, loading():
        collection = client.create_collection(
            COLLECTION, configuration={"hnsw": {"space": "cosine"}}, embedding_function=None
        )
        for start in range(0, len(vectors), step := client.get_max_batch_size()):
            some = vectors[start : start + step]
            collection.add(ids=[str(row) for row in range(start, start + len(some))], embeddings=some)

    def search(collection, vector):
        return list(map(int, collection.query(vector, n_results=10, include=["distances"])["ids"][0]))

    for breadth in BREADTHS:
        # It reads the setting when it opens the index.
        with opened(folder) as client:
            client.get_collection(COLLECTION).modify(configuration={"hnsw": {"ef_search": breadth}})
        with opened(folder) as client:
            yield f"ef {breadth}", partial(search, client.get_collection(COLLECTION))


@contextmanager
def chroma_here(folder):
    import chromadb

    with chromadb.PersistentClient(folder, chromadb.Settings(anonymized_telemetry=False)) as client:
        yield client


@contextmanager
def chroma_served(folder):
    import chromadb

    port = _free_port()
    command = [Path(sys.executable).with_name("chroma"), "run", "--path", folder, "--host", "127.0.0.1"]
    with _serving([*command, "--port", str(port)], port, env=os.environ | {"ANONYMIZED_TELEMETRY": "False"}):
        yield chromadb.HttpClient("127.0.0.1", port, settings=chromadb.Settings(anonymized_telemetry=False))


def pgvector(folder, vectors, loading):
    from pgvector.psycopg import register_vector

    with _postgres(folder) as connection:
        connection.execute("CREATE EXTENSION vector")
        register_vector(connection)
        with loading():
            connection.execute(f"CREATE TABLE items (id bigint PRIMARY KEY, v vector({vectors.shape[1]}))")
            with connection.cursor().copy("COPY items FROM STDIN WITH (FORMAT BINARY)") as copy:
                copy.set_types(["int8", "vector"])
                for row in enumerate(vectors):
                    copy.write_row(row)
            connection.execute("CREATE INDEX ON items USING hnsw (v vector_ip_ops)")

        def search(vector):
            query = "SELECT id, v <#> %b AS distance FROM items ORDER BY distance LIMIT 10"
            return [row for row, _ in connection.execute(query, [vector], prepare=True)]

        for breadth in BREADTHS:
            connection.execute(f"SET hnsw.ef_search = {breadth}")
            yield f"ef {breadth}", search


@contextmanager
def _postgres(folder):
    """The one on the PATH, which must have pgvector."""
    import psycopg

    user, port = "postgres" if os.geteuid() == 0 else None, _free_port()
    if user:
        shutil.chown(folder, user)
    setup = ["initdb", "--username=bench", "--auth=trust", folder / "pg"]
    subprocess.run(setup, user=user, cwd=folder, check=True, capture_output=True)
    options = ["--listen_addresses=127.0.0.1", f"--port={port}", "--unix_socket_directories="]
    memory = ["--shared_buffers=2GB", "--maintenance_work_mem=2GB", "--dynamic_shared_memory_type=mmap"]

    def connected():
        with suppress(psycopg.OperationalError):
            return psycopg.connect(
                host="127.0.0.1", port=port, user="bench", dbname="postgres", autocommit=True
            )

    command = ["postgres", "-D", folder / "pg", *options, *memory]
    with _serving(command, port, user=user, cwd=folder), eventually(connected) as connection:
        yield connection


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def _serving(command, port, **options):
    def listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options
    ) as process:
        try:
            eventually(listening, 30)
            yield
        finally:
            process.terminate()
