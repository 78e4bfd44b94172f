"""Copied into the repository as `model.py`. It runs in Triton's Python, where DeepTag is not installed."""

import json
import os
from functools import cached_property
from pathlib import Path
from typing import Any

import triton_python_backend_utils as triton  # type: ignore[import-not-found]


class TritonPythonModel:
    def initialize(self, arguments: dict[str, str]) -> None:
        config = json.loads(arguments["model_config"])
        self._input, self._output = config["input"][0]["name"], config["output"][0]["name"]

    def execute(self, requests: list[Any]) -> list[Any]:
        return [triton.InferenceResponse([self._vectors(request)]) for request in requests]

    def _vectors(self, request: Any) -> Any:
        pixels = triton.get_input_tensor_by_name(request, self._input).as_numpy()
        return triton.Tensor(self._output, self._session.run(None, {self._input: pixels})[0])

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
