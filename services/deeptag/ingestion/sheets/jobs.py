from deeptag.ingestion.tools import Tools
from deeptag.jobs.running import JobRunner


def handle_jobs(runner: JobRunner, tools: Tools) -> None:
    pass
