"""The model that turns a phrase's tokens into a vector."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper

from deeptag.backbones.building.binding import float_model, reading
from deeptag.backbones.embedder import TextInfo, revision_of
from deeptag.backbones.registry import Backbone
from deeptag.backbones.session import TOKENS
from deeptag.backbones.weights import Weights

_ROWS_AT_ONCE = 8192


def build_text_model(backbone: Backbone, weights: Weights, path: Path) -> TextInfo:
    """The committed graph starts at the tokens' rows, and the lookup is put before it."""
    assert backbone.text
    model = float_model(backbone, weights.path, backbone.text_graph_path)
    with reading(backbone, weights.path) as file:
        table = _written_table(file.get_slice(backbone.text.table), path.with_name("table.bin"))
        scale, bias = (file.get_tensor(name).item() for name in ("logit_scale", "logit_bias"))
    graph = model.graph
    graph.initializer.append(table)
    graph.node.insert(0, helper.make_node("Gather", [table.name, TOKENS], ["half rows"]))
    graph.node.insert(1, helper.make_node("Cast", ["half rows"], [graph.input[0].name], to=TensorProto.FLOAT))
    graph.input[0].CopyFrom(
        helper.make_tensor_value_info(TOKENS, TensorProto.INT32, [1, backbone.text.length])
    )
    onnx.save(model, path, save_as_external_data=True, location="weights.bin")
    return TextInfo(revision_of(backbone, weights.sha256), float(np.exp(scale)), bias)


def _written_table(rows: Any, path: Path) -> TensorProto:
    """In a file of its own, which ONNX Runtime maps: only the rows that phrases use are ever read."""
    count, width = rows.get_shape()
    with path.open("wb") as file:
        for start in range(0, count, _ROWS_AT_ONCE):
            file.write(rows[start : min(start + _ROWS_AT_ONCE, count)].astype("<f2").tobytes())
    table = TensorProto(name="table", data_type=TensorProto.FLOAT16, dims=[count, width])
    table.data_location = TensorProto.EXTERNAL
    table.external_data.add(key="location", value=path.name)
    return table
