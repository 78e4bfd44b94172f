import subprocess
import sys

import numpy as np
import pytest

from deeptag.backbones.building import build
from deeptag.backbones.local import OnnxEmbedder
from deeptag.core.errors import WeightsUnavailable

NAME = "densenet121"
WORKER = f"""
import sys
from pathlib import Path
import numpy as np
from deeptag.backbones.local import OnnxEmbedder

def heavy_imports():
    return ",".join(sorted({{"huggingface_hub", "onnx", "onnxruntime", "sklearn", "torch"}} & set(sys.modules)))

embedder = OnnxEmbedder(Path(sys.argv[1]), None, "auto")
embedder.prepare("{NAME}")
print(heavy_imports())
vectors = embedder.embed("{NAME}", np.full((1, 224, 224, 3), 99, np.uint8))
print(heavy_imports())
print(vectors.tobytes().hex())
"""


def run_workers(cache_dir, count):
    command = [sys.executable, "-c", WORKER, cache_dir]
    workers = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(count)]
    return [worker.communicate()[0].splitlines() for worker in workers]


def test_of_workers_that_start_together_one_builds_and_all_agree(tmp_path):
    after_prepare, _, vectors = zip(*run_workers(tmp_path, 3), strict=True)
    assert sorted(after_prepare) == ["", "", "huggingface_hub,onnx,onnxruntime"]
    assert len(set(vectors)) == 1


def test_a_built_model_needs_only_the_runtime_and_only_to_embed(model_cache):
    OnnxEmbedder(model_cache, None, "auto").prepare(NAME)
    [(after_prepare, after_embed, _)] = run_workers(model_cache, 1)
    assert (after_prepare, after_embed) == ("", "onnxruntime")


def test_an_interrupted_build_is_done_again_with_the_same_result(
    tmp_path, model_cache, batch_for, monkeypatch
):
    def interrupted(_backbone, _weights, path, **_):
        path.write_bytes(b"half a model")
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(build, "build_model", interrupted)
        OnnxEmbedder(tmp_path, None, "auto").prepare(NAME)
    rebuilt, usual = (OnnxEmbedder(cache, None, "auto") for cache in (tmp_path, model_cache))
    np.testing.assert_array_equal(rebuilt.embed(NAME, batch_for(NAME)), usual.embed(NAME, batch_for(NAME)))


def test_a_cache_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(WeightsUnavailable, match=r"could not be set up in .*file.*Not a directory"):
        OnnxEmbedder(tmp_path / "file" / "models", None, "auto").prepare(NAME)
