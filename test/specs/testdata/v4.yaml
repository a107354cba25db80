apiVersion: integreatly.org/v1alpha1
kind: Grafana
metadata: {name: main, namespace: monitoring}
spec:
  baseImage: docker.io/grafana/grafana:10.4.2   # pinned
  config:
    auth: {disable_signout_menu: true}
  dashboardLabelSelector:
    - matchLabels: {app: grafana}
  dataStorage:
    accessModes: [ReadWriteOnce]
    size: 5Gi
  ingress: {enabled: true, hostname: grafana.example.com, tlsEnabled: true, tlsSecretName: tls}
  resources: {limits: {memory: 1Gi}}
  secrets: [ldap]
  initImage: example.com/init:1
---
apiVersion: v1
kind: Secret
metadata: {name: ldap, namespace: monitoring}
stringData: {ldap.toml: ""}
---
apiVersion: integreatly.org/v1alpha1
kind: GrafanaFolder
metadata: {name: team, namespace: monitoring, labels: {app: grafana}}
spec:
  title: Team
  permissions:
    - {permissionTargetType: role, permissionTarget: Viewer, permissionLevel: 2}
---
apiVersion: integreatly.org/v1alpha1
kind: GrafanaDashboard
metadata: {name: pipelines, namespace: monitoring, labels: {app: grafana}}
spec:
  customFolderName: CI/CD
  json: '{"uid": "pipelines", "title": "Pipelines"}'
---
apiVersion: integreatly.org/v1alpha1
kind: GrafanaDashboard
metadata: {name: on-call, namespace: monitoring, labels: {app: grafana}}
spec:
  customFolderName: Team   # see the folder above
  json: ""
  configMapRef: {name: on-call, key: on-call.json}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: on-call, namespace: monitoring}
data:
  on-call.json: '{"uid": "ignored-by-v4", "title": "On call"}'
---
apiVersion: integreatly.org/v1alpha1
kind: GrafanaDashboard
metadata: {name: orders, namespace: shop, labels: {app: grafana}}
spec:
  json: '{"title": "Orders"}'
---
apiVersion: integreatly.org/v1alpha1
kind: GrafanaDataSource
metadata: {name: orders, namespace: monitoring}
spec:
  name: orders.yaml
  datasources:
    - name: Orders
      uid: orders
      type: postgres
      editable: true
      password: of-the-database
