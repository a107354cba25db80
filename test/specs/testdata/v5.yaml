# The platform team's Grafana.
apiVersion: grafana.integreatly.org/v1beta1
kind: Grafana
metadata:
  name: main
  namespace: monitoring
  labels:
    dashboards: main
spec:
  version: 12.3.1
  config:
    server:
      root_url: https://grafana.example.com   # behind the proxy
  persistentVolumeClaim:
    spec:
      accessModes: [ReadWriteOnce]
      resources: {requests: {storage: 5Gi}}
      volumeMode: Filesystem
  deployment:
    spec:
      template:
        spec:
          volumes:
          - name: grafana-data
            persistentVolumeClaim: {claimName: main-pvc}
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaFolder
metadata: {name: team, namespace: monitoring}
spec:
  instanceSelector: {matchLabels: {dashboards: main}}
  title: Team
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaDashboard
metadata: {name: pipelines, namespace: monitoring}
spec:
  instanceSelector: {matchLabels: {dashboards: main}}

  # One folder, not two.
  folder: CI/CD
  json: >
    {
      "uid": "pipelines",
      "title": "Pipelines"
    }
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaDashboard
metadata: {name: on-call, namespace: monitoring}
spec:
  instanceSelector: {matchLabels: {dashboards: main}}
  folderRef: team
  configMapRef: {name: on-call, key: on-call.json, optional: false}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: on-call, namespace: monitoring}
data:
  on-call.json: '{"title": "On call"}'
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaDashboard
metadata: {name: orders, namespace: shop}
spec:
  instanceSelector: {matchLabels: {dashboards: main}}
  allowCrossNamespaceImport: true
  json: '{"title": "Orders"}'
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaDatasource
metadata: {name: orders, namespace: shop}
spec:
  instanceSelector: {matchLabels: {dashboards: main}}
  allowCrossNamespaceImport: true
  datasource:
    name: Orders
    type: postgres
    editable: false
    secureJsonData: {password: $password}
  valuesFrom:
    - targetPath: secureJsonData.password
      valueFrom: {secretKeyRef: {name: orders, key: password}}
---
apiVersion: v1
kind: Secret
metadata: {name: orders, namespace: shop}
stringData: {password: of-the-database}
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaAlertRuleGroup
metadata: {name: paging, namespace: monitoring}
spec:
  instanceSelector: {matchLabels: {dashboards: main}}
  folderRef: team
  interval: 5m
  rules:
    - uid: no-orders
      title: No orders
      condition: A
      for: 10m
      noDataState: OK
      execErrState: Error
      # The old operator sent neither of these two.
      dashboardUid: pipelines
      panelId: 2
      labels: {team: shop}
      data:
        - {refId: A, datasourceUid: metrics, relativeTimeRange: {from: 600}, model: {expr: orders == 0}}
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaContactPoint
metadata: {name: pager, namespace: shop}
spec:
  instanceSelector: {matchLabels: {dashboards: main}}
  allowCrossNamespaceImport: true
  editable: true
  receivers:
    - type: webhook
      settings: {url: https://hooks.example.com/first}
      valuesFrom:
        - targetPath: password
          valueFrom: {secretKeyRef: {name: orders, key: password}}
    - type: webhook
      settings: {url: https://hooks.example.com/second}
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaMuteTiming
metadata: {name: weekend, namespace: monitoring}
spec:
  instanceSelector: {matchLabels: {dashboards: main}}
  name: Weekend
  time_intervals: [{weekdays: [saturday]}]
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaNotificationTemplate
metadata: {name: text, namespace: monitoring}
spec:
  instanceSelector: {matchLabels: {dashboards: main}}
  name: text
  editable: false
  template: '{{ define "text" }}{{ .Status }}{{ end }}'
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaNotificationPolicy
metadata: {name: main, namespace: monitoring}
spec:
  instanceSelector: {matchLabels: {dashboards: main}}
  allowCrossNamespaceImport: true
  route:
    receiver: pager
    routeSelector:
      matchLabels: {policy: main}
      matchExpressions: [{key: ignored, operator: Exists}]
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaNotificationPolicyRoute
metadata: {name: shop, namespace: shop, labels: {policy: main}}
spec:
  receiver: pager
  object_matchers: [[team, "=", shop]]
  mute_time_intervals: [Weekend]
