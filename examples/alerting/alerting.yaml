apiVersion: hashboard.dev/v1beta1
kind: GrafanaDatasource
metadata:
  name: prometheus
spec:
  datasource:
    type: prometheus
    url: http://prometheus:9090
---
apiVersion: hashboard.dev/v1beta1
kind: GrafanaAlertRuleGroup
metadata:
  name: node
spec:
  configMapSelector:
    matchLabels:
      rules: node
  datasourceRef: prometheus
  folder: Platform/Alerts
---
apiVersion: hashboard.dev/v1beta1
kind: GrafanaNotificationPolicy
metadata:
  name: main
spec:
  route:
    receiver: on-call
    group_by: [grafana_folder, alertname]
    routeSelector:
      matchLabels:
        policy: main
---
apiVersion: hashboard.dev/v1beta1
kind: GrafanaNotificationPolicyRoute
metadata:
  name: platform
  labels:
    policy: main
spec:
  receiver: on-call
  object_matchers:
    - [team, "=", platform]
  mute_time_intervals: [maintenance]
---
apiVersion: hashboard.dev/v1beta1
kind: GrafanaMuteTiming
metadata:
  name: maintenance
spec:
  name: maintenance
  time_intervals:
    - weekdays: [sunday]
      times:
        - {start_time: "02:00", end_time: "04:00"}
---
apiVersion: hashboard.dev/v1beta1
kind: GrafanaContactPoint
metadata:
  name: on-call
spec:
  name: on-call
  receivers:
    - type: webhook
      settings:
        title: '{{ template "short-title" . }}'
      valuesFrom:
        - targetPath: url
          valueFrom:
            secretKeyRef:
              name: on-call
              key: url
---
apiVersion: hashboard.dev/v1beta1
kind: GrafanaNotificationTemplate
metadata:
  name: short-title
spec:
  name: short-title
  template: "{{ .CommonLabels.alertname }} is {{ .Status }}"
