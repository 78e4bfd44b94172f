# A site that uses every option.
image: {repository: registry.example.org/deeptag, tag: "1.2.3"}
imagePullSecrets: [registry]
secrets:
  apiKey: {name: site, key: admin}
  serviceToken: {name: site}
  databasePassword: {name: site, key: password}
  s3AccessKey: {name: site}
  s3SecretKey: {name: site}
maxUploadMiB: 5000
imports:
  folders:
    - {path: /masters, claim: masters}
    - {path: /mnt/glass plates, claim: plates}
  groups: [4000]
  buckets: [scans, donations]
env:
  - {name: DEEPTAG_MAX_PIXELS, value: "500000000"}
gateway:
  autoscaling: {enabled: true}
  serviceType: NodePort
  podAnnotations: {example.org/team: archive}
ingestion:
  autoscaling: {enabled: true, maxReplicas: 20}
  resources: {limits: {cpu: 3500m}}
  train: true
classification:
  train: true
  gpus: 1
  tolerations: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]
triton:
  runtimeClassName: nvidia
  nodeSelector: {example.org/gpu: l4}
  autoscaling:
    enabled: true
    metrics:
      - type: Pods
        pods:
          metric: {name: nv_gpu_utilization}
          target: {type: AverageValue, averageValue: 700m}
models: {required: [dinov2-small, resnet50], others: false, weightsClaim: weights, sharedClaim: models}
postgresql: {url: "postgresql://museum@db.example.org:5432/images?sslmode=require"}
s3: {url: "https://s3.example.org", bucket: museum-images, region: eu-west-1}
ingress:
  host: images.example.org
  className: nginx
  annotations: {cert-manager.io/cluster-issuer: site}
networkPolicy:
  gatewayFrom:
    - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: ingress}}
monitoring:
  serviceMonitor: true
  labels: {release: monitoring}
