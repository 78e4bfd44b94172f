from deeptag.rpc.v1 import common_pb2 as _common_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class CreateCollectionRequest(_message.Message):
    __slots__ = ("caller", "new_collection_json")
    CALLER_FIELD_NUMBER: _ClassVar[int]
    NEW_COLLECTION_JSON_FIELD_NUMBER: _ClassVar[int]
    caller: _common_pb2.Caller
    new_collection_json: bytes
    def __init__(self, caller: _Optional[_Union[_common_pb2.Caller, _Mapping]] = ..., new_collection_json: _Optional[bytes] = ...) -> None: ...

class CreateCollectionResponse(_message.Message):
    __slots__ = ("collection_json",)
    COLLECTION_JSON_FIELD_NUMBER: _ClassVar[int]
    collection_json: bytes
    def __init__(self, collection_json: _Optional[bytes] = ...) -> None: ...

class AddModelRequest(_message.Message):
    __slots__ = ("caller", "collection", "model")
    CALLER_FIELD_NUMBER: _ClassVar[int]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    caller: _common_pb2.Caller
    collection: str
    model: str
    def __init__(self, caller: _Optional[_Union[_common_pb2.Caller, _Mapping]] = ..., collection: _Optional[str] = ..., model: _Optional[str] = ...) -> None: ...

class AddModelResponse(_message.Message):
    __slots__ = ("job_json",)
    JOB_JSON_FIELD_NUMBER: _ClassVar[int]
    job_json: bytes
    def __init__(self, job_json: _Optional[bytes] = ...) -> None: ...

class ImportModelRequest(_message.Message):
    __slots__ = ("caller", "model_import_json", "part")
    CALLER_FIELD_NUMBER: _ClassVar[int]
    MODEL_IMPORT_JSON_FIELD_NUMBER: _ClassVar[int]
    PART_FIELD_NUMBER: _ClassVar[int]
    caller: _common_pb2.Caller
    model_import_json: bytes
    part: _common_pb2.FilePart
    def __init__(self, caller: _Optional[_Union[_common_pb2.Caller, _Mapping]] = ..., model_import_json: _Optional[bytes] = ..., part: _Optional[_Union[_common_pb2.FilePart, _Mapping]] = ...) -> None: ...

class ImportModelResponse(_message.Message):
    __slots__ = ("available_model_json",)
    AVAILABLE_MODEL_JSON_FIELD_NUMBER: _ClassVar[int]
    available_model_json: bytes
    def __init__(self, available_model_json: _Optional[bytes] = ...) -> None: ...

class UploadImageRequest(_message.Message):
    __slots__ = ("caller", "collection", "image_details_json", "part")
    CALLER_FIELD_NUMBER: _ClassVar[int]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    IMAGE_DETAILS_JSON_FIELD_NUMBER: _ClassVar[int]
    PART_FIELD_NUMBER: _ClassVar[int]
    caller: _common_pb2.Caller
    collection: str
    image_details_json: bytes
    part: _common_pb2.FilePart
    def __init__(self, caller: _Optional[_Union[_common_pb2.Caller, _Mapping]] = ..., collection: _Optional[str] = ..., image_details_json: _Optional[bytes] = ..., part: _Optional[_Union[_common_pb2.FilePart, _Mapping]] = ...) -> None: ...

class UploadImageResponse(_message.Message):
    __slots__ = ("uploaded_json",)
    UPLOADED_JSON_FIELD_NUMBER: _ClassVar[int]
    uploaded_json: bytes
    def __init__(self, uploaded_json: _Optional[bytes] = ...) -> None: ...

class UploadBatchRequest(_message.Message):
    __slots__ = ("caller", "collection", "image_details_json", "part")
    CALLER_FIELD_NUMBER: _ClassVar[int]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    IMAGE_DETAILS_JSON_FIELD_NUMBER: _ClassVar[int]
    PART_FIELD_NUMBER: _ClassVar[int]
    caller: _common_pb2.Caller
    collection: str
    image_details_json: _containers.RepeatedScalarFieldContainer[bytes]
    part: _common_pb2.FilePart
    def __init__(self, caller: _Optional[_Union[_common_pb2.Caller, _Mapping]] = ..., collection: _Optional[str] = ..., image_details_json: _Optional[_Iterable[bytes]] = ..., part: _Optional[_Union[_common_pb2.FilePart, _Mapping]] = ...) -> None: ...

class UploadBatchResponse(_message.Message):
    __slots__ = ("uploaded_batch_json",)
    UPLOADED_BATCH_JSON_FIELD_NUMBER: _ClassVar[int]
    uploaded_batch_json: bytes
    def __init__(self, uploaded_batch_json: _Optional[bytes] = ...) -> None: ...

class ImportFoldersRequest(_message.Message):
    __slots__ = ("caller", "collection", "folder_import_json")
    CALLER_FIELD_NUMBER: _ClassVar[int]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    FOLDER_IMPORT_JSON_FIELD_NUMBER: _ClassVar[int]
    caller: _common_pb2.Caller
    collection: str
    folder_import_json: bytes
    def __init__(self, caller: _Optional[_Union[_common_pb2.Caller, _Mapping]] = ..., collection: _Optional[str] = ..., folder_import_json: _Optional[bytes] = ...) -> None: ...

class ImportFoldersResponse(_message.Message):
    __slots__ = ("job_json",)
    JOB_JSON_FIELD_NUMBER: _ClassVar[int]
    job_json: bytes
    def __init__(self, job_json: _Optional[bytes] = ...) -> None: ...

class LoadVectorsRequest(_message.Message):
    __slots__ = ("caller", "collection", "model", "path", "part")
    CALLER_FIELD_NUMBER: _ClassVar[int]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    PATH_FIELD_NUMBER: _ClassVar[int]
    PART_FIELD_NUMBER: _ClassVar[int]
    caller: _common_pb2.Caller
    collection: str
    model: str
    path: str
    part: _common_pb2.FilePart
    def __init__(self, caller: _Optional[_Union[_common_pb2.Caller, _Mapping]] = ..., collection: _Optional[str] = ..., model: _Optional[str] = ..., path: _Optional[str] = ..., part: _Optional[_Union[_common_pb2.FilePart, _Mapping]] = ...) -> None: ...

class LoadVectorsResponse(_message.Message):
    __slots__ = ("job_json",)
    JOB_JSON_FIELD_NUMBER: _ClassVar[int]
    job_json: bytes
    def __init__(self, job_json: _Optional[bytes] = ...) -> None: ...

class VerifyRequest(_message.Message):
    __slots__ = ("caller", "collection")
    CALLER_FIELD_NUMBER: _ClassVar[int]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    caller: _common_pb2.Caller
    collection: str
    def __init__(self, caller: _Optional[_Union[_common_pb2.Caller, _Mapping]] = ..., collection: _Optional[str] = ...) -> None: ...

class VerifyResponse(_message.Message):
    __slots__ = ("job_json",)
    JOB_JSON_FIELD_NUMBER: _ClassVar[int]
    job_json: bytes
    def __init__(self, job_json: _Optional[bytes] = ...) -> None: ...

class EmbedRequest(_message.Message):
    __slots__ = ("caller", "model", "precision", "part")
    CALLER_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    PRECISION_FIELD_NUMBER: _ClassVar[int]
    PART_FIELD_NUMBER: _ClassVar[int]
    caller: _common_pb2.Caller
    model: str
    precision: str
    part: _common_pb2.FilePart
    def __init__(self, caller: _Optional[_Union[_common_pb2.Caller, _Mapping]] = ..., model: _Optional[str] = ..., precision: _Optional[str] = ..., part: _Optional[_Union[_common_pb2.FilePart, _Mapping]] = ...) -> None: ...

class EmbedResponse(_message.Message):
    __slots__ = ("embeddings_json",)
    EMBEDDINGS_JSON_FIELD_NUMBER: _ClassVar[int]
    embeddings_json: bytes
    def __init__(self, embeddings_json: _Optional[bytes] = ...) -> None: ...
