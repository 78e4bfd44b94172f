from contextlib import closing

import grpc
import pytest
from google.protobuf.message_factory import GetMessageClass

from deeptag.core import tracing
from deeptag.core.cluster_settings import ClusterSettings
from deeptag.core.errors import DeepTagError, NotFound
from deeptag.core.ingestion import Failure, Upload
from deeptag.core.scope import Scope
from deeptag.rpc.channel import ServiceChannel
from deeptag.rpc.messages import caller_of
from deeptag.rpc.server import serving
from deeptag.rpc.v1 import search_pb2
from deeptag.wiring.cluster import CONTRACTS
from proto.generate import STUBS, generated
from stack.process import free_port

TOKEN = "a-token-of-some-length"


@pytest.fixture
def settings(tmp_path):
    (tmp_path / "scratch").mkdir()
    unused = {
        "database_url": "postgresql://unused",
        "s3_url": "http://unused",
        "s3_access_key": "x",
        "s3_secret_key": "x",
    }
    return ClusterSettings(data=tmp_path, host="127.0.0.1", port=free_port(), service_token=TOKEN, **unused)


def every_call(contract, function):
    return {method.name: function for method in contract.methods}


def test_the_stubs_are_those_of_the_contracts():
    assert {stub.name: stub.read_text() for stub in STUBS.glob("*_pb2.*")} == generated(), "run `make stubs`"


@pytest.mark.parametrize("name", ["ingestion", "search", "clustering", "classification"])
def test_every_call_needs_the_service_token(settings, name):
    reached = []
    with (
        serving(settings, CONTRACTS[name], every_call(CONTRACTS[name], lambda *call: reached.append(call))),
        grpc.insecure_channel(f"127.0.0.1:{settings.port}", [("grpc.enable_http_proxy", 0)]) as channel,
    ):
        for method in CONTRACTS[name].methods:
            message = GetMessageClass(method.input_type)(
                caller={"holder": "x", "role": "admin"}
            ).SerializeToString()
            for metadata in ([], [("authorization", "Bearer wrong")]):
                with pytest.raises(grpc.RpcError) as refusal:
                    channel.unary_unary(f"/{CONTRACTS[name].full_name}/{method.name}")(
                        message, metadata=metadata
                    )
                assert refusal.value.code() == grpc.StatusCode.UNAUTHENTICATED
    assert reached == []


def test_the_caller_the_request_id_files_and_errors_cross_whole(settings, tmp_path):
    scope = Scope(holder="ผู้ดูแล", role="curate", collections=frozenset({"a", "b"}))
    (tmp_path / "large").write_bytes(content := bytes(range(256)) * 30_000)

    def answer(caller, sent, files):
        if sent.collection == "absent":
            raise NotFound("ไม่มี")
        if sent.collection == "bug":
            raise KeyError("a secret")
        assert (caller, tracing.current.get(), files[0].path.read_bytes()) == (scope, trace, content)
        return Failure(filename=files[0].filename, reason="whole")

    def call(collection):
        request = search_pb2.CheckUploadRequest(caller=caller_of(scope), collection=collection)
        return channel.call(request, Failure, [Upload("เจดีย์.jpg", tmp_path / "large")])

    with (
        serving(settings, CONTRACTS["search"], every_call(CONTRACTS["search"], answer)),
        closing(ServiceChannel(f"127.0.0.1:{settings.port}", TOKEN, CONTRACTS["search"], 10)) as channel,
        tracing.tracing(None, "POST /v1/collections/เจดีย์") as trace,
    ):
        assert call("a") == Failure(filename="เจดีย์.jpg", reason="whole")
        with pytest.raises(NotFound, match="ไม่มี"):
            call("absent")
        with pytest.raises(DeepTagError, match=r"^an internal error"):
            call("bug")
