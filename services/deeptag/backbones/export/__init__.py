"""Traces PyTorch networks into ONNX graphs. Needs the `train` extra."""
