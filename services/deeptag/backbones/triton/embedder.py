"""The embedder that sends pictures to Triton."""

import json
import time
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tritonclient.grpc import InferenceServerClient, InferInput, InferRequestedOutput
from tritonclient.utils import InferenceServerException, np_to_triton_dtype

from deeptag.backbones.embedder import ModelInfo, TextInfo, info_of, network_for
from deeptag.backbones.registry import OwnModel, backbone_named, text_tower_of
from deeptag.backbones.tokens import Phrases
from deeptag.backbones.triton.contract import (
    BULK,
    INPUT,
    OWN_PREFIX,
    QUEUE_SECONDS,
    TOKENIZER,
    TOKENS,
    URGENT,
    output_name,
    own_name,
    served_name,
    text_name,
)
from deeptag.core.arrays import Pixels, Vectors
from deeptag.core.errors import DeepTagError, Unavailable, WeightsUnavailable

_ARRIVAL_SECONDS = 60
_CONFIG_SECONDS = 5
_RUNNING_SECONDS = 10
# gRPC looks a name up again only when a connection breaks, so a lasting one would never see new replicas.
_CONNECTION_SECONDS = 30

_RETRIES = {
    "maxAttempts": 3,
    "initialBackoff": "0.05s",
    "maxBackoff": "0.2s",
    "backoffMultiplier": 2,
    "retryableStatusCodes": ["UNAVAILABLE"],
}
_SERVICE = {
    "loadBalancingConfig": [{"round_robin": {}}],
    "methodConfig": [{"name": [{}], "retryPolicy": _RETRIES}],
}
_CHANNEL = [
    ("grpc.service_config", json.dumps(_SERVICE)),
    ("grpc.service_config_disable_resolution", 1),
    ("grpc.enable_http_proxy", 0),
    ("grpc.max_receive_message_length", 32 * 2**20),  # For a tokenizer.
    ("grpc.use_local_subchannel_pool", 1),
    ("grpc.min_reconnect_backoff_ms", 2000),  # Despite its name, the time allowed for connecting.
    ("grpc.max_reconnect_backoff_ms", 2000),
]


@dataclass(frozen=True)
class _Served:
    name: str
    """As Triton knows it."""
    backbone: str
    revision: str = ""


class _Absent(WeightsUnavailable):
    pass


class TritonEmbedder:
    """Keeps to the revision that it first saw of each backbone. For one thread."""

    def __init__(self, address: str, urgent: bool, precision: str) -> None:
        self._address = address
        self._priority = URGENT if urgent else BULK
        self._precision = precision
        self._prepared: dict[str, ModelInfo] = {}
        self._texts: dict[str, TextInfo] = {}
        self._phrases: dict[str, Phrases] = {}
        self._client: InferenceServerClient | None = None
        self._connected_at = 0.0

    def prepare(self, name: str) -> ModelInfo:
        if name not in self._prepared:
            config = self._config(_Served(served_name(name, self._precision), backbone_named(name).name))
            revision, precision = (config.parameters[key].string_value for key in ("revision", "precision"))
            self._prepared[name] = ModelInfo(name, revision, precision, config.output[0].dims[0])
        return self._prepared[name]

    def embed(self, model: str | OwnModel, batch: Pixels) -> Vectors:
        network = network_for(model, batch)
        if isinstance(model, str):
            served = _Served(served_name(model, self._precision), model, self.prepare(model).revision)
            infer = partial(self._infer, served)
        else:
            revision = info_of(model).revision
            infer = partial(self._infer_once_loaded, _Served(own_name(revision), model.name, revision))
        rows = [infer(INPUT, picture[np.newaxis]) for picture in batch]
        return np.array(rows, np.float32).reshape(len(batch), network.dimension)

    def prepare_text(self, name: str) -> TextInfo:
        if name not in self._texts:
            noted = self._config(_Served(text_name(name), text_tower_of(name)[0].name)).parameters
            scale, bias = (float(noted[key].string_value) for key in ("logit_scale", "logit_bias"))
            self._texts[name] = TextInfo(noted["revision"].string_value, scale, bias)
        return self._texts[name]

    def embed_texts(self, name: str, texts: Sequence[str]) -> Vectors:
        backbone, tower = text_tower_of(name)
        served = _Served(text_name(name), name, self.prepare_text(name).revision)
        if name not in self._phrases:
            deflated = self._infer(served, TOKENS, np.zeros((1, tower.length), np.int32), TOKENIZER)
            self._phrases[name] = Phrases(tower, zlib.decompress(deflated.tobytes()))
        rows = [self._infer(served, TOKENS, self._phrases[name].tokens(text)) for text in texts]
        return np.array(rows, np.float32).reshape(len(texts), backbone.dimension)

    def _config(self, served: _Served) -> Any:
        with self._calling(served) as client:
            config = client.get_model_config(served.name, client_timeout=_CONFIG_SECONDS).config
        if "revision" not in config.parameters:
            raise _not_served(served)
        return config

    def _infer(
        self, served: _Served, name: str, given: NDArray[Any], output: str | None = None
    ) -> NDArray[Any]:
        sent = InferInput(name, list(given.shape), np_to_triton_dtype(given.dtype))
        sent.set_data_from_numpy(given)
        output = output or output_name(served.revision)
        with self._calling(served) as client:
            answer = client.infer(
                served.name,
                [sent],
                outputs=[InferRequestedOutput(output)],
                priority=self._priority,
                client_timeout=QUEUE_SECONDS[self._priority] + _RUNNING_SECONDS,
            )
        result: NDArray[Any] = answer.as_numpy(output)
        return result

    def _infer_once_loaded(self, served: _Served, name: str, given: NDArray[Any]) -> NDArray[Any]:
        """A model that was just added is on its way to each replica."""
        deadline = time.monotonic() + _ARRIVAL_SECONDS
        while time.monotonic() < deadline:
            try:
                return self._infer(served, name, given)
            except _Absent:
                time.sleep(0.25)
        raise WeightsUnavailable(
            f"Triton has not loaded {served.backbone} ({served.name}). `deeptag triton-repository DIR --follow` "
            "must run beside a Triton that polls DIR; if it does, Triton's log says why the model failed."
        )

    @contextmanager
    def _calling(self, served: _Served) -> Iterator[InferenceServerClient]:
        if self._client is None or time.monotonic() - self._connected_at > _CONNECTION_SECONDS:
            self._client = InferenceServerClient(self._address, channel_args=_CHANNEL)
            self._connected_at = time.monotonic()
        try:
            yield self._client
        except InferenceServerException as error:
            # The next call connects afresh, and so waits out no backoff when Triton is back.
            self._client.close()
            self._client = None
            raise _explained(served, error.message()) from None


def _explained(served: _Served, cause: str) -> DeepTagError:
    if cause.startswith("Request for unknown model"):
        if served.name.startswith(OWN_PREFIX):
            return _Absent()
        if cause.endswith("is not found"):
            return _not_served(served)
    if "unexpected inference output" in cause:
        return WeightsUnavailable(
            f"Triton no longer serves revision {served.revision} of {served.backbone}. "
            "Restart DeepTag's services to use the new one, or put the old weights back."
        )
    return Unavailable(f"Triton cannot run {served.backbone} now: {cause}")


def _not_served(served: _Served) -> WeightsUnavailable:
    return WeightsUnavailable(
        f"Triton does not serve {served.name}. "
        f"Add it to Triton's repository with `deeptag triton-repository DIR --model {served.backbone}`."
    )
