from deeptag.rpc.v1 import common_pb2 as _common_pb2
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class TrainRequest(_message.Message):
    __slots__ = ("caller", "collection", "training_request_json")
    CALLER_FIELD_NUMBER: _ClassVar[int]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    TRAINING_REQUEST_JSON_FIELD_NUMBER: _ClassVar[int]
    caller: _common_pb2.Caller
    collection: str
    training_request_json: bytes
    def __init__(self, caller: _Optional[_Union[_common_pb2.Caller, _Mapping]] = ..., collection: _Optional[str] = ..., training_request_json: _Optional[bytes] = ...) -> None: ...

class TrainResponse(_message.Message):
    __slots__ = ("job_json",)
    JOB_JSON_FIELD_NUMBER: _ClassVar[int]
    job_json: bytes
    def __init__(self, job_json: _Optional[bytes] = ...) -> None: ...

class CompareRequest(_message.Message):
    __slots__ = ("caller", "collection", "comparison_request_json")
    CALLER_FIELD_NUMBER: _ClassVar[int]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    COMPARISON_REQUEST_JSON_FIELD_NUMBER: _ClassVar[int]
    caller: _common_pb2.Caller
    collection: str
    comparison_request_json: bytes
    def __init__(self, caller: _Optional[_Union[_common_pb2.Caller, _Mapping]] = ..., collection: _Optional[str] = ..., comparison_request_json: _Optional[bytes] = ...) -> None: ...

class CompareResponse(_message.Message):
    __slots__ = ("job_json",)
    JOB_JSON_FIELD_NUMBER: _ClassVar[int]
    job_json: bytes
    def __init__(self, job_json: _Optional[bytes] = ...) -> None: ...

class DeepClusterRequest(_message.Message):
    __slots__ = ("caller", "collection", "deep_cluster_request_json")
    CALLER_FIELD_NUMBER: _ClassVar[int]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    DEEP_CLUSTER_REQUEST_JSON_FIELD_NUMBER: _ClassVar[int]
    caller: _common_pb2.Caller
    collection: str
    deep_cluster_request_json: bytes
    def __init__(self, caller: _Optional[_Union[_common_pb2.Caller, _Mapping]] = ..., collection: _Optional[str] = ..., deep_cluster_request_json: _Optional[bytes] = ...) -> None: ...

class DeepClusterResponse(_message.Message):
    __slots__ = ("job_json",)
    JOB_JSON_FIELD_NUMBER: _ClassVar[int]
    job_json: bytes
    def __init__(self, job_json: _Optional[bytes] = ...) -> None: ...

class ApplyRequest(_message.Message):
    __slots__ = ("caller", "classifier_id", "apply_request_json")
    CALLER_FIELD_NUMBER: _ClassVar[int]
    CLASSIFIER_ID_FIELD_NUMBER: _ClassVar[int]
    APPLY_REQUEST_JSON_FIELD_NUMBER: _ClassVar[int]
    caller: _common_pb2.Caller
    classifier_id: int
    apply_request_json: bytes
    def __init__(self, caller: _Optional[_Union[_common_pb2.Caller, _Mapping]] = ..., classifier_id: _Optional[int] = ..., apply_request_json: _Optional[bytes] = ...) -> None: ...

class ApplyResponse(_message.Message):
    __slots__ = ("job_json",)
    JOB_JSON_FIELD_NUMBER: _ClassVar[int]
    job_json: bytes
    def __init__(self, job_json: _Optional[bytes] = ...) -> None: ...

class ClassifyRequest(_message.Message):
    __slots__ = ("caller", "classifier_id", "classify_query_json")
    CALLER_FIELD_NUMBER: _ClassVar[int]
    CLASSIFIER_ID_FIELD_NUMBER: _ClassVar[int]
    CLASSIFY_QUERY_JSON_FIELD_NUMBER: _ClassVar[int]
    caller: _common_pb2.Caller
    classifier_id: int
    classify_query_json: bytes
    def __init__(self, caller: _Optional[_Union[_common_pb2.Caller, _Mapping]] = ..., classifier_id: _Optional[int] = ..., classify_query_json: _Optional[bytes] = ...) -> None: ...

class ClassifyResponse(_message.Message):
    __slots__ = ("classified_json",)
    CLASSIFIED_JSON_FIELD_NUMBER: _ClassVar[int]
    classified_json: bytes
    def __init__(self, classified_json: _Optional[bytes] = ...) -> None: ...

class ClassifyUploadRequest(_message.Message):
    __slots__ = ("caller", "classifier_id", "classify_options_json", "part")
    CALLER_FIELD_NUMBER: _ClassVar[int]
    CLASSIFIER_ID_FIELD_NUMBER: _ClassVar[int]
    CLASSIFY_OPTIONS_JSON_FIELD_NUMBER: _ClassVar[int]
    PART_FIELD_NUMBER: _ClassVar[int]
    caller: _common_pb2.Caller
    classifier_id: int
    classify_options_json: bytes
    part: _common_pb2.FilePart
    def __init__(self, caller: _Optional[_Union[_common_pb2.Caller, _Mapping]] = ..., classifier_id: _Optional[int] = ..., classify_options_json: _Optional[bytes] = ..., part: _Optional[_Union[_common_pb2.FilePart, _Mapping]] = ...) -> None: ...

class ClassifyUploadResponse(_message.Message):
    __slots__ = ("classified_json",)
    CLASSIFIED_JSON_FIELD_NUMBER: _ClassVar[int]
    classified_json: bytes
    def __init__(self, classified_json: _Optional[bytes] = ...) -> None: ...

class QueueRequest(_message.Message):
    __slots__ = ("caller", "collection", "queue_request_json")
    CALLER_FIELD_NUMBER: _ClassVar[int]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    QUEUE_REQUEST_JSON_FIELD_NUMBER: _ClassVar[int]
    caller: _common_pb2.Caller
    collection: str
    queue_request_json: bytes
    def __init__(self, caller: _Optional[_Union[_common_pb2.Caller, _Mapping]] = ..., collection: _Optional[str] = ..., queue_request_json: _Optional[bytes] = ...) -> None: ...

class QueueResponse(_message.Message):
    __slots__ = ("labelling_queue_json",)
    LABELLING_QUEUE_JSON_FIELD_NUMBER: _ClassVar[int]
    labelling_queue_json: bytes
    def __init__(self, labelling_queue_json: _Optional[bytes] = ...) -> None: ...
