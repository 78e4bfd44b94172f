"""A model's `config.pbtxt`."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

from google.protobuf import text_format
from tritonclient.grpc.model_config_pb2 import ModelConfig

from deeptag.backbones.embedder import ModelInfo, TextInfo
from deeptag.backbones.registry import Backbone
from deeptag.backbones.triton.contract import (
    BULK,
    INPUT,
    QUEUE_SECONDS,
    TOKENIZER,
    TOKENS,
    output_name,
    text_name,
)

Runner = Literal["python", "onnxruntime", "cuda", "tensorrt"]
"""The last three are the ONNX Runtime backend's, on a CPU, on a GPU, and on a GPU in float16."""

_GPU_BATCH = 32
_QUEUE_LENGTH = 256


@dataclass(frozen=True)
class ServedModel:
    name: str
    info: ModelInfo
    runner: Runner
    cpu_instances: int
    input_size: int
    batches: bool = True
    """False for a graph that we did not write, which may take only one picture at a time."""

    @property
    def on_gpu(self) -> bool:
        return self.runner in ("cuda", "tensorrt")

    @property
    def precision(self) -> str:
        return "float16" if self.runner == "tensorrt" else self.info.precision

    @property
    def picture_shape(self) -> list[int]:
        return [self.input_size, self.input_size, 3]


def config_text(model: ServedModel, version: int) -> str:
    info = model.info
    fields = _on_gpu(model) if model.on_gpu else _on_cpu(model)
    return _written(
        model.runner,
        version,
        {"revision": info.revision, "precision": model.precision, **fields.pop("parameters")},
        name=model.name,
        input=[{"name": INPUT, "data_type": "TYPE_UINT8", "dims": model.picture_shape}],
        output=[{"name": output_name(info.revision), "data_type": "TYPE_FP32", "dims": [info.dimension]}],
        dynamic_batching=_queues(),
        **fields,
    )


def text_config(backbone: Backbone, info: TextInfo, runner: Runner, version: int) -> str:
    """One instance on the CPU: phrases are few, and a GPU would have to hold the whole table of tokens."""
    assert backbone.text
    return _written(
        runner,
        version,
        {key: str(value) for key, value in asdict(info).items()},
        name=text_name(backbone.name),
        input=[{"name": TOKENS, "data_type": "TYPE_INT32", "dims": [1, backbone.text.length]}],
        output=[
            {"name": output_name(info.revision), "data_type": "TYPE_FP32", "dims": [1, backbone.dimension]},
            {"name": TOKENIZER, "data_type": "TYPE_UINT8", "dims": [-1]},
        ],
        instance_group=[{"kind": "KIND_CPU", "count": 1}],
    )


def _written(runner: Runner, version: int, parameters: dict[str, str], **fields: Any) -> str:
    config = ModelConfig(
        backend="python" if runner == "python" else "onnxruntime",
        version_policy={"specific": {"versions": [version]}},
        parameters={key: {"string_value": value} for key, value in parameters.items()},
        **fields,
    )
    return text_format.MessageToString(config, use_short_repeated_primitives=True)


def version_in(text: str) -> int | None:
    """None unless the configuration is one that `config_text` wrote."""
    try:
        versions = text_format.Parse(text, ModelConfig()).version_policy.specific.versions
    except text_format.ParseError:
        return None
    return next(iter(versions), None)


def _queues() -> dict[str, Any]:
    """A batch is whatever queued up during the last one: a call to an idle server never waits."""
    policies = {
        level: {"default_timeout_microseconds": seconds * 10**6, "max_queue_size": _QUEUE_LENGTH}
        for level, seconds in QUEUE_SECONDS.items()
    }
    return {"priority_levels": BULK, "default_priority_level": BULK, "priority_queue_policy": policies}


def _on_cpu(model: ServedModel) -> dict[str, Any]:
    """Batches gain nothing on a CPU, and an int8 transformer would scale each picture by its whole batch."""
    return {
        "max_batch_size": 1,
        "instance_group": [{"kind": "KIND_CPU", "count": model.cpu_instances}],
        "parameters": {"intra_op_thread_count": "1"} if model.runner == "onnxruntime" else {},
    }


def _on_gpu(model: ServedModel) -> dict[str, Any]:
    blank = {"data_type": "TYPE_UINT8", "dims": model.picture_shape, "zero_data": True}
    accelerators = [_tensorrt(model)] if model.runner == "tensorrt" else []
    return {
        "max_batch_size": _GPU_BATCH if model.batches else 1,
        "instance_group": [{"kind": "KIND_GPU", "count": 1}],
        "optimization": {"execution_accelerators": {"gpu_execution_accelerator": accelerators}},
        # TensorRT builds its engine at the first call, which takes longer than any caller waits.
        "model_warmup": [{"name": "blank", "batch_size": 1, "inputs": {INPUT: blank}}],
        "parameters": {},
    }


def _tensorrt(model: ServedModel) -> dict[str, Any]:
    shape = "x".join(map(str, model.picture_shape))
    # One engine for every size of batch; otherwise each larger batch would build another.
    sizes = {"min": 1, "opt": _GPU_BATCH // 4, "max": _GPU_BATCH}
    parameters = {f"trt_profile_{bound}_shapes": f"{INPUT}:{size}x{shape}" for bound, size in sizes.items()}
    return {
        "name": "tensorrt",
        "parameters": {"precision_mode": "FP16", "trt_layer_norm_fp32_fallback": "true", **parameters},
    }
