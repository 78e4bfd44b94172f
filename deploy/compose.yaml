# The whole stack on one machine's CPU. See docs/compose.md.
name: deeptag

x-confined: &confined
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  stop_grace_period: 35s
  logging: {driver: local}

x-deeptag: &deeptag
  <<: *confined
  image: deeptag:local
  # Built by the gateway's entry below, and never taken from a registry.
  pull_policy: never
  init: true

x-storage-settings: &storage-settings
  DEEPTAG_DATABASE_URL: postgresql://deeptag@postgresql:5432/deeptag
  DEEPTAG_DATABASE_PASSWORD: ${DATABASE_PASSWORD:?run deploy/make-env first}
  DEEPTAG_S3_URL: http://minio:9000
  DEEPTAG_S3_ACCESS_KEY: ${S3_ACCESS_KEY:?run deploy/make-env first}
  DEEPTAG_S3_SECRET_KEY: ${S3_SECRET_KEY:?run deploy/make-env first}

x-service-settings: &service-settings
  <<: *storage-settings
  DEEPTAG_PORT: 50051
  DEEPTAG_SERVICE_TOKEN: ${SERVICE_TOKEN:?run deploy/make-env first}
  DEEPTAG_WORKERS: ${WORKERS:-2}
  DEEPTAG_MAX_UPLOAD_BYTES: ${MAX_UPLOAD_BYTES:-2GiB}
  DEEPTAG_IMPORT_BUCKETS: ${IMPORT_BUCKETS:-}
  DEEPTAG_FETCH_ALLOWED_HOSTS: ${FETCH_ALLOWED_HOSTS:-}
  DEEPTAG_CONTACT: ${CONTACT:-}
  DEEPTAG_PUBLIC_URL: ${PUBLIC_URL:-}

x-service: &service
  <<: *deeptag
  environment: *service-settings
  networks: [storage, services]
  depends_on:
    migrate: {condition: service_completed_successfully}
  healthcheck:
    test:
      - CMD
      - python
      - -c
      - |
        import os, grpc
        from grpc_health.v1 import health_pb2, health_pb2_grpc
        channel = grpc.insecure_channel("127.0.0.1:" + os.environ["DEEPTAG_PORT"])
        answer = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(), timeout=5)
        raise SystemExit(answer.status != answer.SERVING)
    interval: 15s
    start_period: 10m

services:
  gateway:
    <<: *service
    build: {context: .., dockerfile: docker/Dockerfile, target: cpu}
    pull_policy: build
    command: [service, gateway]
    environment:
      <<: *service-settings
      DEEPTAG_PORT: 8000
      DEEPTAG_API_KEY: ${API_KEY:?run deploy/make-env first}
      DEEPTAG_INGESTION_ADDRESS: ingestion:50051
      DEEPTAG_SEARCH_ADDRESS: search:50051
      DEEPTAG_CLUSTERING_ADDRESS: clustering:50051
      DEEPTAG_CLASSIFICATION_ADDRESS: classification:50051
    ports: ["${LISTEN:-127.0.0.1:8000}:8000"]
    networks: [outside, storage, services]
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - |
          import os, urllib.request
          urllib.request.urlopen("http://127.0.0.1:" + os.environ["DEEPTAG_PORT"] + "/readyz", timeout=5)
      interval: 15s
      start_period: 10m

  ingestion:
    <<: *service
    command: [service, ingestion]
    environment:
      <<: *service-settings
      DEEPTAG_SEARCH_ADDRESS: search:50051
      DEEPTAG_TRITON_ADDRESS: triton:8001
    networks: [outside, storage, services, inference]

  search:
    <<: *service
    command: [service, search]
    environment:
      <<: *service-settings
      DEEPTAG_TRITON_ADDRESS: triton:8001
    networks: [storage, services, inference]

  clustering:
    <<: *service
    command: [service, clustering]

  classification:
    <<: *service
    command: [service, classification]
    environment:
      <<: *service-settings
      DEEPTAG_TRITON_ADDRESS: triton:8001
    networks: [storage, services, inference]

  migrate:
    <<: *deeptag
    command: [migrate]
    environment: *storage-settings
    networks: [storage]
    depends_on: [postgresql, minio]
    restart: "no"

  models:
    <<: *deeptag
    command: [triton-repository, /models/repository, --backend=onnxruntime]
    environment:
      DEEPTAG_WORKERS: ${WORKERS:-2}
    volumes: ["models:/models", "weights:/cache"]
    networks: [outside]
    restart: "no"

  # Brings imported and trained models from the catalogue to Triton.
  own-models:
    <<: *deeptag
    command: [triton-repository, /models/repository, --follow]
    environment:
      <<: *storage-settings
      DEEPTAG_WORKERS: ${WORKERS:-2}
    volumes: ["models:/models"]
    networks: [storage]
    depends_on:
      migrate: {condition: service_completed_successfully}

  triton:
    <<: *confined
    image: ${TRITON_IMAGE:-nvcr.io/nvidia/tritonserver:25.10-py3}
    user: "1000:1000"
    entrypoint: [tritonserver]
    command:
      - --model-repository=/models/repository
      - --model-control-mode=poll
      - --repository-poll-secs=2
      # One imported model that does not load must not take the others down.
      - --exit-on-error=false
      - --strict-readiness=false
      - --exit-timeout-secs=25
      # A gRPC client looks for new replicas only when a connection ends.
      - --grpc-max-connection-age=60000
    environment: {HOME: /tmp}
    volumes: ["models:/models:ro"]
    networks: [inference]
    depends_on:
      models: {condition: service_completed_successfully}
    healthcheck:
      test: [CMD, python3, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/v2/health/ready')"]
      interval: 15s
      start_period: 30m

  postgresql:
    <<: *confined
    image: docker.io/library/postgres:18-bookworm
    user: "999:999"
    command: [postgres, -c, max_connections=500]
    environment:
      POSTGRES_USER: deeptag
      POSTGRES_DB: deeptag
      POSTGRES_PASSWORD: ${DATABASE_PASSWORD:?run deploy/make-env first}
      POSTGRES_INITDB_ARGS: --data-checksums
    volumes: ["postgresql:/var/lib/postgresql"]
    tmpfs: [/tmp, "/var/run/postgresql:uid=999,gid=999"]
    shm_size: 256mb
    networks: [storage]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=deeptag]
      interval: 15s
      start_period: 2m

  # Root, without capabilities: a new volume belongs to root in this image.
  minio:
    <<: *confined
    image: ${MINIO_IMAGE:-quay.io/minio/minio:RELEASE.2025-09-07T16-13-09Z}
    command: [server, /data/objects]
    environment:
      MINIO_ROOT_USER: ${S3_ACCESS_KEY:?run deploy/make-env first}
      MINIO_ROOT_PASSWORD: ${S3_SECRET_KEY:?run deploy/make-env first}
      MINIO_BROWSER: "off"
      MINIO_UPDATE: "off"
      MINIO_CALLHOME_ENABLE: "off"
      HOME: /tmp
    volumes: ["minio:/data"]
    networks: [storage]

networks:
  outside: {}
  storage: {internal: true}
  services: {internal: true}
  # Triton has no authentication: whatever joins this network may call it.
  inference: {internal: true}

volumes:
  postgresql: {}
  minio: {}
  models: {}
  weights: {}
