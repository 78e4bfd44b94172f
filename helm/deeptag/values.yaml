image:
  # Build docker/Dockerfile and push it to your registry; no image is published.
  repository: deeptag
  # Default: the chart's appVersion. Search pods that have a GPU add "-gpu", and pods with `train` add "-train".
  tag: ""
  pullPolicy: IfNotPresent
# Names of Secrets, used for every image.
imagePullSecrets: []

# Give a name to use a key of your own Secret. The rest are generated once and kept.
secrets:
  apiKey: {name: "", key: api-key}
  serviceToken: {name: "", key: service-token}
  databasePassword: {name: "", key: database-password}
  s3AccessKey: {name: "", key: s3-access-key}
  s3SecretKey: {name: "", key: s3-secret-key}

# The largest file that may be uploaded. The ingress's limit follows it.
maxUploadMiB: 2048

imports:
  # Mounted read-only in gateway, ingestion, search and classification: [{path: /masters, claim: masters}]
  folders: []
  # Groups that may read those folders, when user 1000 may not.
  groups: []
  # Buckets on the same S3 server that may be imported from.
  buckets: []

# Further variables for every DeepTag container, as in a pod's `env`.
env: []

# The five services and Triton also take nodeSelector, tolerations, affinity, runtimeClassName and podAnnotations.
# A service runs one worker process, of about 150 MB, for each CPU of its limit.
gateway:
  replicas: 2
  autoscaling: {enabled: false, minReplicas: 2, maxReplicas: 6, targetCPUPercent: 80}
  resources:
    requests: {cpu: 250m, memory: 384Mi, ephemeral-storage: 4Gi}
    limits: {cpu: 2, memory: 2Gi}
  serviceType: ClusterIP

ingestion:
  replicas: 2
  autoscaling: {enabled: false, minReplicas: 1, maxReplicas: 8, targetCPUPercent: 80}
  resources:
    requests: {cpu: 500m, memory: 768Mi, ephemeral-storage: 4Gi}
    limits: {cpu: 2, memory: 4Gi}
  # Run the image that has PyTorch, which importing a timm model needs.
  train: false

# Each replica holds every index in memory.
search:
  replicas: 2
  autoscaling: {enabled: false, minReplicas: 2, maxReplicas: 4, targetCPUPercent: 80}
  resources:
    requests: {cpu: 500m, memory: 1Gi, ephemeral-storage: 4Gi}
    limits: {cpu: 2, memory: 8Gi}
  gpus: 0

clustering:
  replicas: 1
  autoscaling: {enabled: false, minReplicas: 1, maxReplicas: 4, targetCPUPercent: 80}
  resources:
    requests: {cpu: 250m, memory: 512Mi}
    limits: {cpu: 2, memory: 8Gi}

classification:
  replicas: 1
  autoscaling: {enabled: false, minReplicas: 1, maxReplicas: 4, targetCPUPercent: 80}
  resources:
    requests: {cpu: 250m, memory: 512Mi}
    limits: {cpu: 2, memory: 4Gi}
  # Run the image that has PyTorch, which every recipe but the linear head needs. A GPU needs it too.
  train: false
  gpus: 0

triton:
  image: nvcr.io/nvidia/tritonserver:25.10-py3
  replicas: 1
  autoscaling: {enabled: false, minReplicas: 1, maxReplicas: 4, targetCPUPercent: 80}
  resources:
    requests: {cpu: 1, memory: 3Gi, ephemeral-storage: 4Gi}
    limits: {cpu: 4, memory: 6Gi}
  gpus: 0

# Triton's model repository.
models:
  # Triton does not start without these. List each backbone that a collection uses.
  required: [dinov2-small]
  # Also serve every other backbone whose weights can be had, except siglip2-base and vgg19-fc.
  others: true
  # A claim that holds <name>.safetensors files, for a cluster that cannot reach the model hub.
  weightsClaim: ""
  # A ReadWriteMany claim. With it, one Job writes the repository for all Triton pods; without, each writes its own.
  sharedClaim: ""
  resources:
    requests: {cpu: 500m, memory: 1Gi}
    limits: {cpu: 2, memory: 4Gi}
  # The container beside each Triton that fetches imported and trained models. It needs thrice a model's size.
  follower:
    resources:
      requests: {cpu: 50m, memory: 192Mi}
      limits: {cpu: 1, memory: 4Gi}

migration:
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {cpu: 1, memory: 1Gi}

postgresql:
  # Your own server, in place of the bundled one: postgresql://user@host:5432/database?sslmode=require
  # It needs secrets.databasePassword.
  url: ""
  bundled:
    image: docker.io/library/postgres:18-bookworm
    storage: {size: 20Gi, className: ""}
    maxConnections: 500
    resources:
      requests: {cpu: 250m, memory: 512Mi}
      limits: {cpu: 2, memory: 4Gi}

s3:
  # Your own server, in place of the bundled MinIO: https://s3.example.org
  # It needs secrets.s3AccessKey and secrets.s3SecretKey.
  url: ""
  bucket: deeptag
  region: ""
  bundled:
    image: quay.io/minio/minio:RELEASE.2025-09-07T16-13-09Z
    storage: {size: 100Gi, className: ""}
    resources:
      requests: {cpu: 250m, memory: 512Mi}
      limits: {cpu: 2, memory: 4Gi}

ingress:
  # A host name turns the ingress on.
  host: ""
  className: ""
  # The Secret that holds its certificate. Default: <release>-tls.
  tlsSecret: ""
  annotations: {}

# Lets at most one pod of each Deployment be evicted at a time.
disruptionBudgets: true

networkPolicy:
  enabled: true
  # Peers that may reach the gateway. Default: any.
  gatewayFrom: []
  # Peers that may read metrics.
  metricsFrom:
    - namespaceSelector: {}
      podSelector:
        matchLabels:
          app.kubernetes.io/name: prometheus

monitoring:
  # This and alertRules need the Prometheus Operator.
  serviceMonitor: false
  # The labels by which your Prometheus selects monitors and rules.
  labels: {}
  # --set-file monitoring.alertRules=deploy/prometheus/alerts.yaml
  alertRules: ""
  # --set-file monitoring.dashboard=deploy/grafana/deeptag.json
  dashboard: ""
