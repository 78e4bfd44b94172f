"""Copied into the repository as `model.py`. It runs in Triton's Python, where DeepTag is not installed."""

import json
import os
from functools import cached_property
from pathlib import Path
from typing import Any

import triton_python_backend_utils as triton  # type: ignore[import-not-found]


class TritonPythonModel:
    def initialize(self, arguments: dict[str, str]) -> None:
        self._input = json.loads(arguments["model_config"])["input"][0]["name"]

    def execute(self, requests: list[Any]) -> list[Any]:
        return [triton.InferenceResponse(self._outputs(request)) for request in requests]

    def _outputs(self, request: Any) -> list[Any]:
        names = list(request.requested_output_names())
        given = triton.get_input_tensor_by_name(request, self._input).as_numpy()
        return list(map(triton.Tensor, names, self._session.run(names, {self._input: given})))

    @cached_property
    def _session(self) -> Any:
        """Opened on first use, so that a backbone which nobody calls takes no memory."""
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.add_free_dimension_override_by_name("batch", 1)
        model = Path(__file__).with_name("model.onnx")
        return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
