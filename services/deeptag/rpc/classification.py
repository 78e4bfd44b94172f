"""The classification service over gRPC: its client, and its calls by the names in its contract."""

from collections.abc import Sequence

from google.protobuf.message import Message

from deeptag.core.classification import (
    ApplyRequest,
    Classification,
    Classified,
    ClassifyOptions,
    ClassifyQuery,
    LabellingQueue,
    QueueRequest,
)
from deeptag.core.classification_requests import ComparisonRequest, DeepClusterRequest, TrainingRequest
from deeptag.core.errors import Unavailable
from deeptag.core.ingestion import Upload
from deeptag.core.jobs import Job
from deeptag.core.scope import Scope
from deeptag.rpc.channel import Answer, ServiceChannel
from deeptag.rpc.messages import caller_of, json_of
from deeptag.rpc.servicers import Calls
from deeptag.rpc.v1 import classification_pb2 as contract


class ClassificationClient:
    def __init__(self, channel: ServiceChannel | None) -> None:
        """A cluster may do without the service."""
        self._channel = channel

    def _call(
        self, request: Message, answer: type[Answer], uploads: Sequence[Upload] | None = None
    ) -> Answer:
        if self._channel is None:
            raise Unavailable("the gateway has no DEEPTAG_CLASSIFICATION_ADDRESS")
        return self._channel.call(request, answer, uploads)

    def train(self, scope: Scope, name: str, request: TrainingRequest) -> Job:
        sent = contract.TrainRequest(
            caller=caller_of(scope), collection=name, training_request_json=json_of(request)
        )
        return self._call(sent, Job)

    def compare(self, scope: Scope, name: str, request: ComparisonRequest) -> Job:
        sent = contract.CompareRequest(
            caller=caller_of(scope), collection=name, comparison_request_json=json_of(request)
        )
        return self._call(sent, Job)

    def deepcluster(self, scope: Scope, name: str, request: DeepClusterRequest) -> Job:
        sent = contract.DeepClusterRequest(
            caller=caller_of(scope), collection=name, deep_cluster_request_json=json_of(request)
        )
        return self._call(sent, Job)

    def apply(self, scope: Scope, classifier_id: int, request: ApplyRequest) -> Job:
        sent = contract.ApplyRequest(
            caller=caller_of(scope), classifier_id=classifier_id, apply_request_json=json_of(request)
        )
        return self._call(sent, Job)

    def classify(self, scope: Scope, classifier_id: int, query: ClassifyQuery) -> Classified:
        sent = contract.ClassifyRequest(
            caller=caller_of(scope), classifier_id=classifier_id, classify_query_json=json_of(query)
        )
        return self._call(sent, Classified)

    def classify_upload(
        self, scope: Scope, classifier_id: int, upload: Upload, options: ClassifyOptions
    ) -> Classified:
        head = contract.ClassifyUploadRequest(
            caller=caller_of(scope), classifier_id=classifier_id, classify_options_json=json_of(options)
        )
        return self._call(head, Classified, [upload])

    def labelling_queue(self, scope: Scope, name: str, request: QueueRequest) -> LabellingQueue:
        sent = contract.QueueRequest(
            caller=caller_of(scope), collection=name, queue_request_json=json_of(request)
        )
        return self._call(sent, LabellingQueue)


def classification_calls(service: Classification) -> Calls:
    return {
        "Train": lambda scope, sent, _: service.train(
            scope, sent.collection, TrainingRequest.model_validate_json(sent.training_request_json)
        ),
        "Compare": lambda scope, sent, _: service.compare(
            scope, sent.collection, ComparisonRequest.model_validate_json(sent.comparison_request_json)
        ),
        "DeepCluster": lambda scope, sent, _: service.deepcluster(
            scope, sent.collection, DeepClusterRequest.model_validate_json(sent.deep_cluster_request_json)
        ),
        "Apply": lambda scope, sent, _: service.apply(
            scope, sent.classifier_id, ApplyRequest.model_validate_json(sent.apply_request_json)
        ),
        "Classify": lambda scope, sent, _: service.classify(
            scope, sent.classifier_id, ClassifyQuery.model_validate_json(sent.classify_query_json)
        ),
        "ClassifyUpload": lambda scope, sent, files: service.classify_upload(
            scope,
            sent.classifier_id,
            files[0],
            ClassifyOptions.model_validate_json(sent.classify_options_json),
        ),
        "Queue": lambda scope, sent, _: service.labelling_queue(
            scope, sent.collection, QueueRequest.model_validate_json(sent.queue_request_json)
        ),
    }
