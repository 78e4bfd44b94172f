# On top of compose.yaml: Triton (TensorRT FP16) and search (faiss-gpu) share one NVIDIA GPU.
x-gpu: &gpu
  resources:
    reservations:
      devices:
        - {driver: nvidia, device_ids: ["${GPU:-0}"], capabilities: [gpu]}

services:
  models:
    command: [triton-repository, /models/repository, --backend=onnxruntime, --gpu]

  own-models:
    command: [triton-repository, /models/repository, --follow, --gpu]

  triton:
    deploy: *gpu

  search:
    image: deeptag:local-gpu
    build: {context: .., dockerfile: docker/Dockerfile, target: gpu}
    pull_policy: build
    deploy: *gpu
