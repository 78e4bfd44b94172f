"""Runs one ONNX model on this machine's CPU."""

from pathlib import Path

import numpy as np
import onnxruntime

from deeptag.core.arrays import Pixels, Vectors

INPUT, TOKENS, OUTPUT, BATCH = "pixels", "tokens", "vectors", "batch"


def session_options(threads: int = 1) -> onnxruntime.SessionOptions:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.add_free_dimension_override_by_name(BATCH, 1)
    options.log_severity_level = 3
    return options


def open_session(
    model: Path | bytes, options: onnxruntime.SessionOptions, without: tuple[str, ...] = ()
) -> onnxruntime.InferenceSession:
    providers = ["CPUExecutionProvider"]
    return onnxruntime.InferenceSession(model, options, providers, disabled_optimizers=set(without))


def embed_each(session: onnxruntime.InferenceSession, batch: Pixels) -> Vectors:
    """One picture a call: no vector depends on its batch, and the activations stay in the CPU's cache."""
    vectors = np.empty((len(batch), session.get_outputs()[0].shape[1]), np.float32)
    for row, picture in enumerate(batch):
        vectors[row] = session.run([OUTPUT], {INPUT: picture[np.newaxis]})[0][0]
    return vectors
