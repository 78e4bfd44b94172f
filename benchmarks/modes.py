"""The whole stack beside embedded mode, on one machine."""

import itertools
import statistics
import time

import click

from benchmarks import corpus
from benchmarks.latency import milliseconds
from deeptag.client import Client, ImportResult
from stack.deployment import Stack
from tests.photos import random_vectors, save_vectors
from tests.processes import KEY, server

ROUNDS = 10


def import_rate(client, files):
    for name in ("warm-up", "photos"):
        client.create_collection(name)
    client.result(client.import_folders("warm-up", files[:8]), ImportResult)
    started = time.perf_counter()
    assert client.result(client.import_folders("photos", files), ImportResult).added == len(files)
    return len(files) / (time.perf_counter() - started)


def searches(client, vector_file, photo):
    """Each with how many times to make it in a round."""
    client.create_collection("vectors")
    client.result(client.load_vectors("vectors", vector_file), ImportResult)
    vectors, image_id = itertools.cycle(random_vectors(50, seed=1)), next(client.images("vectors")).id
    return {
        "vector": (lambda: client.search("vectors", vector=next(vectors)), 50),
        "stored image": (lambda: client.search("vectors", image_id=image_id), 50),
        "upload": (lambda: client.search("vectors", file=photo), 3),
    }


@click.command()
@corpus.with_photos
def main(files, scratch):
    """PHOTOS holds some camera JPEGs. Searches are among 10,000 vectors."""
    settings = {"api_key": KEY, "import_roots": files[0].parent}
    vector_file = save_vectors(scratch / "v.npz", random_vectors(10_000))
    with (
        server(scratch / "data", **settings) as embedded,
        Stack(scratch / "stack", settings=settings) as stack,
    ):
        clients = [Client(running.url, KEY) for running in (embedded, stack)]
        click.echo(f"{'':<30}embedded     stack")
        _report("photos imported a second", [import_rate(client, files) for client in clients])
        calls = [searches(client, vector_file, files[0]) for client in clients]
        for name in calls[0]:
            # In turns, so that a slow spell of the machine falls on both.
            rounds = [[milliseconds(*mode[name])[0] for mode in calls] for _ in range(ROUNDS)]
            _report(f"ms a search by {name}", map(statistics.median, zip(*rounds, strict=True)))


def _report(name, figures):
    click.echo(f"{name:<28}" + "".join(f"{figure:>10.1f}" for figure in figures))


if __name__ == "__main__":
    main()
