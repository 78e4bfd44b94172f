"""Prometheus metrics. They are served without a key, so no label names a collection or a file."""

from prometheus_client import Counter, Gauge, Histogram

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)

REQUESTS = Histogram(
    "deeptag_request_seconds",
    "Time to answer an HTTP request",
    ["method", "route", "status"],
    buckets=_SECONDS,
)
IMAGES = Counter("deeptag_images", "Files and vectors offered to a collection", ["outcome"])
EMBEDDING = Histogram(
    "deeptag_embedding_seconds", "A worker's time to decode and embed a file", buckets=_SECONDS
)
SEARCHES = Histogram("deeptag_search_seconds", "Time to find the hits for a query vector", buckets=_SECONDS)
JOBS = Counter("deeptag_jobs", "Jobs that ended", ["kind", "status"])
RUNNING_JOBS = Gauge("deeptag_jobs_running", "Jobs running in this process")
WORKER_DEATHS = Counter("deeptag_worker_deaths", "Workers that crashed or were stopped for taking too long")
CALLS = Histogram(
    "deeptag_call_seconds", "Time to answer a gRPC call", ["method", "status"], buckets=_SECONDS
)
