apiVersion: v2
name: hashboard
description: A Kubernetes operator for Grafana
type: application
version: 0.1.0
# The default image tag. No image is published: `make image` builds this one.
appVersion: dev
keywords: [grafana, dashboards, operator]
