"""The expert's routes on a large collection, through the client and a running server."""

import json
import statistics
import time
from pathlib import Path

import click
import httpx

from deeptag.client import ClusteringRequest
from deeptag.core.clustering import Derivation
from deeptag.core.reviews import Verdicts
from tests.processes import KEY, server


def once(name, call):
    started = time.perf_counter()
    answer = call()
    click.echo(json.dumps({name: f"{time.perf_counter() - started:.1f} s"}))
    return answer


def median(name, call):
    def milliseconds():
        started = time.perf_counter()
        call()
        return 1000 * (time.perf_counter() - started)

    click.echo(json.dumps({name: f"{statistics.median(milliseconds() for _ in range(3)):.0f} ms"}))


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("name")
@click.option("--skip", multiple=True, type=click.Choice(["map", "audit"]))
def main(data, name, skip):
    """DATA is a scratch data directory with the tagged collection NAME, to which this adds runs, verdicts and tags."""
    with (
        server(data) as running,
        httpx.Client(
            base_url=running.url, headers={"Authorization": f"Bearer {KEY}"}, timeout=60, trust_env=False
        ) as http,
    ):
        client = running.client()

        def job(title, started):
            return once(title, lambda: client.result(started(), object))

        def read(*paths):
            for path in paths:
                median(path, lambda path=path: http.get(f"/v1/{path}").raise_for_status())

        run = job("K = 3, 4, 10", lambda: client.cluster(name, ClusteringRequest(k=[3, 4, 10]))).runs[-1].id
        once(
            "accept every image",
            lambda: [client.record_verdicts(run, Verdicts(accept_rest_of=one)) for one in range(1, 11)],
        )
        misfit = next(client.reviewed_members(run, 1)).id
        median(
            "one verdict", lambda: client.record_verdicts(run, Verdicts(reviewer="Second", reject=[misfit]))
        )
        read(
            *(
                f"runs/{run}{rest}"
                for rest in (
                    "?members=8",
                    "/review/members?cluster=1",
                    "/review",
                    "/review/disagreements",
                    "/sample",
                    "/tags",
                    "/collage.jpg",
                )
            )
        )
        once("export the review", lambda: http.get(f"/v1/runs/{run}/review/export.csv").raise_for_status())
        job("merge two clusters", lambda: client.derive_run(run, Derivation(merge=[1, 2])))
        change = once("tag every image", lambda: client.retag(name, {}, add=[f"Run {run}"])).change
        once("undo that", lambda: client.undo_tag_edits(name, change))
        read(
            *(
                f"collections/{name}{rest}"
                for rest in ("", "/images", "/tags", "/image-count", "/runs", "/changes")
            )
        )
        if "map" not in skip:
            read(f"maps/{job('map', lambda: client.make_map(name)).map_id}?run={run}")
        if "audit" not in skip:
            job("tag audit", lambda: client.audit_tags(name))
            read(f"collections/{name}/suggestions", f"collections/{name}/suggestions/queues")


if __name__ == "__main__":
    main()
