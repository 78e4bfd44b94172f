"""The embedder that sends pictures to Triton."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from tritonclient.grpc import InferenceServerClient, InferInput, InferRequestedOutput
from tritonclient.utils import InferenceServerException

from deeptag.backbones.embedder import ModelInfo
from deeptag.backbones.registry import backbone_named
from deeptag.backbones.triton.contract import BULK, INPUT, QUEUE_SECONDS, URGENT, output_name, served_name
from deeptag.core.arrays import Pixels, Vectors
from deeptag.core.errors import DeepTagError, InvalidInput, Unavailable, WeightsUnavailable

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
    ("grpc.use_local_subchannel_pool", 1),
    ("grpc.min_reconnect_backoff_ms", 2000),  # Despite its name, the time allowed for connecting.
    ("grpc.max_reconnect_backoff_ms", 2000),
]


class TritonEmbedder:
    """Keeps to the revision that it first saw of each backbone. For one thread."""

    def __init__(self, address: str, urgent: bool, precision: str) -> None:
        self._address = address
        self._priority = URGENT if urgent else BULK
        self._precision = precision
        self._prepared: dict[str, ModelInfo] = {}
        self._client: InferenceServerClient | None = None
        self._connected_at = 0.0

    def prepare(self, name: str) -> ModelInfo:
        if name not in self._prepared:
            self._prepared[name] = self._served(backbone_named(name).name)
        return self._prepared[name]

    def embed(self, name: str, batch: Pixels) -> Vectors:
        side = backbone_named(name).input_size
        if batch.dtype != np.uint8 or batch.shape[1:] != (side, side, 3):
            raise InvalidInput(
                f"{name} takes N x {side} x {side} x 3 uint8 pixels, not {batch.dtype} of shape {batch.shape}."
            )
        model = self.prepare(name)
        vectors = np.empty((len(batch), model.dimension), np.float32)
        for row, picture in enumerate(batch):
            vectors[row] = self._vector(model, picture)
        return vectors

    def _served(self, name: str) -> ModelInfo:
        with self._calling(name) as client:
            config = client.get_model_config(
                served_name(name, self._precision), client_timeout=_CONFIG_SECONDS
            ).config
        if "revision" not in config.parameters:
            raise self._not_served(name)
        revision, precision = (config.parameters[key].string_value for key in ("revision", "precision"))
        return ModelInfo(name, revision, precision, config.output[0].dims[0])

    def _vector(self, model: ModelInfo, picture: Pixels) -> Vectors:
        pixels = InferInput(INPUT, [1, *picture.shape], "UINT8")
        pixels.set_data_from_numpy(picture[np.newaxis])
        output = output_name(model.revision)
        with self._calling(model.name) as client:
            answer = client.infer(
                served_name(model.name, self._precision),
                [pixels],
                outputs=[InferRequestedOutput(output)],
                priority=self._priority,
                client_timeout=QUEUE_SECONDS[self._priority] + _RUNNING_SECONDS,
            )
        vector: Vectors = answer.as_numpy(output)[0]
        return vector

    @contextmanager
    def _calling(self, name: str) -> Iterator[InferenceServerClient]:
        if self._client is None or time.monotonic() - self._connected_at > _CONNECTION_SECONDS:
            self._client = InferenceServerClient(self._address, channel_args=_CHANNEL)
            self._connected_at = time.monotonic()
        try:
            yield self._client
        except InferenceServerException as error:
            # The next call connects afresh, and so waits out no backoff when Triton is back.
            self._client.close()
            self._client = None
            raise self._explained(name, error) from None

    def _explained(self, name: str, error: InferenceServerException) -> DeepTagError:
        cause = error.message()
        if cause.startswith("Request for unknown model") and cause.endswith("is not found"):
            return self._not_served(name)
        if "unexpected inference output" in cause:
            return WeightsUnavailable(
                f"Triton no longer serves revision {self._prepared[name].revision} of {name}. "
                "Restart DeepTag's services to use the new one, or put the old weights back."
            )
        return Unavailable(f"Triton cannot run {name} now: {cause}")

    def _not_served(self, name: str) -> WeightsUnavailable:
        return WeightsUnavailable(
            f"Triton does not serve {served_name(name, self._precision)}. "
            f"Add it to Triton's repository with `deeptag triton-repository DIR --model {name}`."
        )
