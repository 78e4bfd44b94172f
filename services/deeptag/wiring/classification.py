"""Building the classification service."""

from deeptag.classification.applying import Applier
from deeptag.classification.crops import Crops
from deeptag.classification.experiments import Experiments
from deeptag.classification.nearest import NearestExamples
from deeptag.classification.networks import Trainer
from deeptag.classification.service import ClassificationService
from deeptag.classification.serving import Serving
from deeptag.classification.sweeping import Sweeps
from deeptag.jobs.embedding_tasks import EmbedderRecipe
from deeptag.search.duplicates.sweep import SWEEP
from deeptag.wiring.services import BACKGROUND_NICENESS, Services

_ARRIVAL_SECONDS = 1
_WORKER_IDLE_SECONDS = 600


def classification(services: Services, recipe: EmbedderRecipe) -> tuple[ClassificationService, Applier]:
    catalogue, blobs = services.catalogue, services.blobs
    # Someone waits for each answer, so it has workers that no job holds up.
    prompt = Crops(blobs, services.embedder(services.pool(idle_seconds=_WORKER_IDLE_SECONDS), recipe))
    background = Crops(blobs, services.embedder(services.pool(niceness=BACKGROUND_NICENESS), recipe))
    trainer = Trainer(services.settings, blobs, background, services.pool(niceness=BACKGROUND_NICENESS))
    experiments = Experiments(trainer, services.computing, Sweeps(services.jobs, SWEEP))
    applier = Applier(catalogue, blobs, background)
    serving = Serving(blobs, prompt, NearestExamples(services.settings.scratch))
    service = ClassificationService(catalogue, services.jobs, serving)
    service.handle_jobs(services.runner, experiments, applier)
    services.every(_ARRIVAL_SECONDS, applier.follow_arrivals)
    return service, applier
