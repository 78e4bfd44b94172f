from dataclasses import dataclass

import numpy as np

from deeptag.classification import labelling, plans
from deeptag.classification.applying import Application, Applier
from deeptag.classification.arrays import Targets
from deeptag.classification.examples import named_classes
from deeptag.classification.experiments import Experiments
from deeptag.classification.serving import Serving
from deeptag.classification.splitting import require_enough
from deeptag.classification.training.interface import require_train_extra
from deeptag.core.classification import (
    ApplyRequest,
    Classified,
    ClassifyOptions,
    ClassifyQuery,
    LabellingQueue,
    QueueRequest,
)
from deeptag.core.classification_requests import ComparisonRequest, DeepClusterRequest, TrainingRequest
from deeptag.core.ingestion import Upload
from deeptag.core.jobs import Job
from deeptag.core.recipes import DEEPCLUSTER
from deeptag.core.scope import Scope
from deeptag.jobs.dispatch import JobQueue
from deeptag.jobs.running import JobRunner
from deeptag.storage import classifiers, filtering
from deeptag.storage.catalogue import Catalogue

TRAINING, COMPARISON, DEEPCLUSTERING, CLASSIFYING = "training", "comparison", "deepcluster", "classification"


@dataclass(frozen=True)
class ClassificationService:
    catalogue: Catalogue
    jobs: JobQueue
    serving: Serving

    def handle_jobs(self, runner: JobRunner, experiments: Experiments, applier: Applier) -> None:
        runner.handle(TRAINING, TrainingRequest, experiments.train)
        runner.handle(COMPARISON, ComparisonRequest, experiments.compare)
        runner.handle(DEEPCLUSTERING, DeepClusterRequest, experiments.deepcluster)
        runner.handle(CLASSIFYING, Application, applier.run)

    def train(self, scope: Scope, name: str, request: TrainingRequest) -> Job:
        return self.jobs.start(scope, self._checked(scope, name, request), TRAINING, request)

    def compare(self, scope: Scope, name: str, request: ComparisonRequest) -> Job:
        return self.jobs.start(scope, self._checked(scope, name, request), COMPARISON, request)

    def deepcluster(self, scope: Scope, name: str, request: DeepClusterRequest) -> Job:
        with self.catalogue.view(scope, name, "curate") as view:
            require_train_extra()
            DEEPCLUSTER.overridden(request.settings)
            plans.unlabelled_crops(view, request)
        return self.jobs.start(scope, view.id, DEEPCLUSTERING, request)

    def apply(self, scope: Scope, classifier_id: int, request: ApplyRequest) -> Job:
        with classifiers.viewing(self.catalogue, scope, classifier_id, "curate") as (view, _):
            filtering.matching(view, request.filter)
        return self.jobs.start(
            scope, view.id, CLASSIFYING, Application(classifier_id=classifier_id, request=request)
        )

    def classify(self, scope: Scope, classifier_id: int, query: ClassifyQuery) -> Classified:
        with classifiers.viewing(self.catalogue, scope, classifier_id) as (view, classifier):
            return self.serving.of_stored(view, classifier, query)

    def classify_upload(
        self, scope: Scope, classifier_id: int, upload: Upload, options: ClassifyOptions
    ) -> Classified:
        with classifiers.viewing(self.catalogue, scope, classifier_id) as (view, classifier):
            return self.serving.of_upload(view, classifier, upload, options)

    def labelling_queue(self, scope: Scope, name: str, request: QueueRequest) -> LabellingQueue:
        with self.catalogue.view(scope, name) as view:
            return labelling.queue(view, self.serving.blobs, request)

    def _checked(self, scope: Scope, name: str, request: TrainingRequest | ComparisonRequest) -> int:
        """The collection's id. A class that is too small is refused now, and not after a long sweep."""
        with self.catalogue.view(scope, name, "curate") as view:
            chosen = plans.plans_of(view, request)
            if request.labels.names:
                named_classes(request.labels)
            else:
                examples = plans.examples_for(view, request, chosen)
                singly = Targets(examples.truth, np.arange(len(examples.crops)), examples.multi_label)
                require_enough(request.split, singly, examples.labels)
        return view.id
