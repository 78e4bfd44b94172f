apiVersion: v2
name: deeptag
description: Image embedding, search and clustering for museums and heritage archives
type: application
version: 0.1.0
appVersion: 0.1.0
# For the sleep action of preStop hooks.
kubeVersion: ">=1.30.0-0"
