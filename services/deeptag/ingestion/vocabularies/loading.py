"""The job that loads a thesaurus."""

from deeptag.core.errors import InvalidInput
from deeptag.core.vocabularies import VocabularyLoad, VocabularyResult
from deeptag.ingestion.tools import Tools
from deeptag.ingestion.vocabularies.reading import read_thesaurus
from deeptag.jobs.running import RunningJob
from deeptag.storage import vocabularies

_READ_SECONDS = 3600


def load_vocabulary(tools: Tools, job: RunningJob, request: VocabularyLoad) -> VocabularyResult:
    with tools.blobs.local_file("job-inputs", request.digest) as path:
        arguments = (path, request.filename, request.encoding)
        thesaurus = job.wait_for(
            tools.embedder.pool.submit(read_thesaurus, *arguments, timeout=_READ_SECONDS)
        )
    labels = sum(kind != "uri" for names in thesaurus.names for kind, _, _ in names)
    if not labels:
        raise InvalidInput(f"{request.filename}: it holds no concept with a label")
    with job.edit() as edit:
        vocabulary = vocabularies.store(edit, request.name, thesaurus)
    job.done = job.total = vocabulary.concepts
    return VocabularyResult(vocabulary=vocabulary, labels=labels, warnings=thesaurus.warnings)
