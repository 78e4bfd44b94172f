"""A whole clustering job through a running server: reading the vectors, K-means, misfits and storing the runs."""

import time
from contextlib import suppress

import psutil

from deeptag.client import ClusteringRequest
from deeptag.core.jobs import UNFINISHED

KS = (10, 4, 3)


def anonymous_megabytes(process):
    memory = process.memory_info()
    return (memory.rss - memory.shared) / 1e6


def timed_job(running, collection):
    """Memory is that of the server and its workers together, without the system's cache of files."""
    server, peak = psutil.Process(running.process.pid), 0
    with running.client() as client:
        started, job = time.perf_counter(), client.cluster(collection, ClusteringRequest(k=KS))
        while (job := client.job(job.id)).status in UNFINISHED:
            with suppress(psutil.Error):
                peak = max(peak, sum(map(anonymous_megabytes, [server, *server.children()])))
            time.sleep(0.1)
    assert job.status == "succeeded", job.error
    return {"whole job s": round(time.perf_counter() - started, 1), "peak MB": round(peak)}
