"""From what an administrator sends to the file that is stored."""

import importlib.util
from dataclasses import dataclass
from pathlib import Path

from deeptag.backbones.registry import Preprocessing
from deeptag.core.errors import InvalidInput
from deeptag.core.models import ModelImport


@dataclass(frozen=True)
class Converted:
    dimension: int
    input_size: int
    preprocessing: Preprocessing


def convert(request: ModelImport, sent: Path | None, target: Path) -> Converted:
    if request.timm:
        return _from_timm(request, sent, target)
    if sent is None:
        raise InvalidInput("send an ONNX file, or give the name of a model in timm")
    from deeptag.backbones.own import adapting, onnx_files

    model = onnx_files.self_contained(sent)
    feed = onnx_files.feed_of(model, request)
    dimension = adapting.write_adapted(model, feed, onnx_files.output_of(model, request.output), target)
    return Converted(dimension, feed.size, feed.preprocessing)


def _from_timm(request: ModelImport, weights: Path | None, target: Path) -> Converted:
    if not all(map(importlib.util.find_spec, ("timm", "onnxscript"))):
        raise InvalidInput(
            "a timm model needs the train extra on the server (pip install 'deeptag[train]'; in a cluster, the "
            "ingestion service's image). An ONNX file needs nothing more"
        )
    from torch.onnx import OnnxExporterError

    from deeptag.backbones.export.modules import export_module
    from deeptag.backbones.export.timm_models import extractor
    from deeptag.backbones.weights import cause_of

    module, size, preprocessing = extractor(request, weights)
    try:
        dimension = export_module(module, size, preprocessing, target, bgr=request.bgr)
    except OnnxExporterError as error:
        raise InvalidInput(f"{request.timm} cannot be exported at {size} pixels: {cause_of(error)}") from None
    return Converted(dimension, size, preprocessing)
