from deeptag.rpc.v1 import common_pb2 as _common_pb2
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class SearchRequest(_message.Message):
    __slots__ = ("caller", "collection", "search_query_json")
    CALLER_FIELD_NUMBER: _ClassVar[int]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    SEARCH_QUERY_JSON_FIELD_NUMBER: _ClassVar[int]
    caller: _common_pb2.Caller
    collection: str
    search_query_json: bytes
    def __init__(self, caller: _Optional[_Union[_common_pb2.Caller, _Mapping]] = ..., collection: _Optional[str] = ..., search_query_json: _Optional[bytes] = ...) -> None: ...

class SearchResponse(_message.Message):
    __slots__ = ("hits_json",)
    HITS_JSON_FIELD_NUMBER: _ClassVar[int]
    hits_json: bytes
    def __init__(self, hits_json: _Optional[bytes] = ...) -> None: ...

class SearchUploadRequest(_message.Message):
    __slots__ = ("caller", "collection", "search_options_json", "part")
    CALLER_FIELD_NUMBER: _ClassVar[int]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    SEARCH_OPTIONS_JSON_FIELD_NUMBER: _ClassVar[int]
    PART_FIELD_NUMBER: _ClassVar[int]
    caller: _common_pb2.Caller
    collection: str
    search_options_json: bytes
    part: _common_pb2.FilePart
    def __init__(self, caller: _Optional[_Union[_common_pb2.Caller, _Mapping]] = ..., collection: _Optional[str] = ..., search_options_json: _Optional[bytes] = ..., part: _Optional[_Union[_common_pb2.FilePart, _Mapping]] = ...) -> None: ...

class SearchUploadResponse(_message.Message):
    __slots__ = ("hits_json",)
    HITS_JSON_FIELD_NUMBER: _ClassVar[int]
    hits_json: bytes
    def __init__(self, hits_json: _Optional[bytes] = ...) -> None: ...

class SuggestNamesRequest(_message.Message):
    __slots__ = ("caller", "run_id", "name_options_json")
    CALLER_FIELD_NUMBER: _ClassVar[int]
    RUN_ID_FIELD_NUMBER: _ClassVar[int]
    NAME_OPTIONS_JSON_FIELD_NUMBER: _ClassVar[int]
    caller: _common_pb2.Caller
    run_id: int
    name_options_json: bytes
    def __init__(self, caller: _Optional[_Union[_common_pb2.Caller, _Mapping]] = ..., run_id: _Optional[int] = ..., name_options_json: _Optional[bytes] = ...) -> None: ...

class SuggestNamesResponse(_message.Message):
    __slots__ = ("name_suggestions_json",)
    NAME_SUGGESTIONS_JSON_FIELD_NUMBER: _ClassVar[int]
    name_suggestions_json: bytes
    def __init__(self, name_suggestions_json: _Optional[bytes] = ...) -> None: ...

class SweepRequest(_message.Message):
    __slots__ = ("caller", "collection", "sweep_request_json")
    CALLER_FIELD_NUMBER: _ClassVar[int]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    SWEEP_REQUEST_JSON_FIELD_NUMBER: _ClassVar[int]
    caller: _common_pb2.Caller
    collection: str
    sweep_request_json: bytes
    def __init__(self, caller: _Optional[_Union[_common_pb2.Caller, _Mapping]] = ..., collection: _Optional[str] = ..., sweep_request_json: _Optional[bytes] = ...) -> None: ...

class SweepResponse(_message.Message):
    __slots__ = ("job_json",)
    JOB_JSON_FIELD_NUMBER: _ClassVar[int]
    job_json: bytes
    def __init__(self, job_json: _Optional[bytes] = ...) -> None: ...

class CheckUploadRequest(_message.Message):
    __slots__ = ("caller", "collection", "part")
    CALLER_FIELD_NUMBER: _ClassVar[int]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    PART_FIELD_NUMBER: _ClassVar[int]
    caller: _common_pb2.Caller
    collection: str
    part: _common_pb2.FilePart
    def __init__(self, caller: _Optional[_Union[_common_pb2.Caller, _Mapping]] = ..., collection: _Optional[str] = ..., part: _Optional[_Union[_common_pb2.FilePart, _Mapping]] = ...) -> None: ...

class CheckUploadResponse(_message.Message):
    __slots__ = ("duplicate_check_json",)
    DUPLICATE_CHECK_JSON_FIELD_NUMBER: _ClassVar[int]
    duplicate_check_json: bytes
    def __init__(self, duplicate_check_json: _Optional[bytes] = ...) -> None: ...

class ScreenRequest(_message.Message):
    __slots__ = ("caller", "collection", "newcomer_json")
    CALLER_FIELD_NUMBER: _ClassVar[int]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    NEWCOMER_JSON_FIELD_NUMBER: _ClassVar[int]
    caller: _common_pb2.Caller
    collection: str
    newcomer_json: bytes
    def __init__(self, caller: _Optional[_Union[_common_pb2.Caller, _Mapping]] = ..., collection: _Optional[str] = ..., newcomer_json: _Optional[bytes] = ...) -> None: ...

class ScreenResponse(_message.Message):
    __slots__ = ("duplicate_check_json",)
    DUPLICATE_CHECK_JSON_FIELD_NUMBER: _ClassVar[int]
    duplicate_check_json: bytes
    def __init__(self, duplicate_check_json: _Optional[bytes] = ...) -> None: ...
