"""The whole stack beside embedded mode, on one machine."""

import itertools
import time

import click

from benchmarks import corpus
from benchmarks.latency import milliseconds
from deeptag.client import Client, ImportResult
from stack.deployment import Stack
from tests.photos import random_vectors, save_vectors
from tests.processes import KEY, server


def measured(url, files, vector_file):
    with Client(url, KEY) as client:
        for name in ("warm-up", "photos", "vectors"):
            client.create_collection(name)
        client.result(client.import_folders("warm-up", files[:8]), ImportResult)
        started = time.perf_counter()
        assert client.result(client.import_folders("photos", files), ImportResult).added == len(files)
        rate = len(files) / (time.perf_counter() - started)
        client.result(client.load_vectors("vectors", vector_file), ImportResult)
        vectors, image_id = itertools.cycle(random_vectors(50, seed=1)), next(client.images("vectors")).id
        return {
            "photos imported a second": rate,
            "ms a search by vector": milliseconds(
                lambda: client.search("vectors", vector=next(vectors)), 300
            )[0],
            "ms a search by stored image": milliseconds(
                lambda: client.search("vectors", image_id=image_id), 300
            )[0],
            "ms a search by upload": milliseconds(lambda: client.search("vectors", file=files[0]), 20)[0],
        }


@click.command()
@corpus.with_photos
def main(files, scratch):
    """PHOTOS holds some camera JPEGs. Searches are among 10,000 vectors."""
    folder = files[0].parent
    vector_file = save_vectors(scratch / "v.npz", random_vectors(10_000))
    with server(scratch / "data", import_roots=folder, log_level="warning") as running:
        embedded = measured(running.url, files, vector_file)
    with Stack(scratch / "stack", settings={"api_key": KEY, "import_roots": folder}) as running:
        stack = measured(running.url, files, vector_file)
    click.echo(f"{'':<30}embedded     stack")
    for name in embedded:
        click.echo(f"{name:<30}{embedded[name]:>8.1f}{stack[name]:>10.1f}")


if __name__ == "__main__":
    main()
