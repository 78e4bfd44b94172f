# Two NVIDIA GPUs: one for Triton (TensorRT FP16), one for search (faiss-gpu).
# With only one, add --set search.gpus=0.
triton:
  gpus: 1
  tolerations: &gpu-nodes
    - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
  resources:
    requests: {memory: 8Gi}
    limits: {memory: 16Gi}

search:
  gpus: 1
  replicas: 1
  tolerations: *gpu-nodes
