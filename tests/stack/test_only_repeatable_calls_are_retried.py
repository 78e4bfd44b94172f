from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import grpc
import pytest
from google.protobuf.message_factory import GetMessageClass

from deeptag.core.errors import Unavailable
from deeptag.core.jobs import Job
from deeptag.rpc.channel import ServiceChannel
from deeptag.wiring.cluster import CONTRACTS


class AlwaysDown(grpc.GenericRpcHandler):
    """Fails each call after taking it in, as a replica does that dies before it answers."""

    def __init__(self):
        self.attempts = Counter()

    def service(self, details):
        def fail(requests, context):
            list(requests)
            self.attempts[details.method.rpartition("/")[2]] += 1
            context.abort(grpc.StatusCode.UNAVAILABLE, "down")

        return grpc.stream_unary_rpc_method_handler(fail)


def test_a_call_that_may_have_changed_something_is_sent_once():
    replica = AlwaysDown()
    server = grpc.server(ThreadPoolExecutor(2), [replica])
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    try:
        for contract in CONTRACTS.values():
            with closing(ServiceChannel(f"127.0.0.1:{port}", "token", contract, 1)) as channel:
                for method in contract.methods:
                    request = GetMessageClass(method.input_type)()
                    with pytest.raises(Unavailable):
                        channel.call(request, Job, [] if method.client_streaming else None)
    finally:
        server.stop(0).wait()
    retried = {name: count for name, count in replica.attempts.items() if count > 1}
    repeatable = ("Embed", "Search", "SearchUpload", "CheckUpload", "Screen", "SuggestNames")
    assert retried == dict.fromkeys((*repeatable, "Classify", "ClassifyUpload", "Queue"), 3)
    assert {"UploadImage", "ImportFolders", "Cluster"} <= replica.attempts.keys()
