"""Backbones served by NVIDIA Triton: the model repository, and the embedder that calls it."""
