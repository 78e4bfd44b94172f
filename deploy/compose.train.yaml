# On top of compose.yaml: PyTorch, for training networks and for importing timm models.
x-train: &train
  image: deeptag:local-train
  volumes: ["weights:/cache"]

services:
  ingestion: *train

  classification:
    <<: *train
    build: {context: .., dockerfile: docker/Dockerfile, target: train}
    pull_policy: build
    # To download the weights that a recipe starts from.
    networks: [outside]
