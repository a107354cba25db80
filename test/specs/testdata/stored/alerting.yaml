apiVersion: hashboard.dev/v1beta1
kind: GrafanaNotificationTemplate
metadata: {name: short}
spec:
  template: "{{ .Status }} <&> 店"
---
apiVersion: hashboard.dev/v1beta1
kind: GrafanaMuteTiming
metadata: {name: nights}
spec:
  name: Nights/UTC
  time_intervals:
    - weekdays: ["monday:friday"]
      times: [{start_time: "00:00", end_time: "06:00"}]
---
apiVersion: hashboard.dev/v1beta1
kind: GrafanaContactPoint
metadata: {name: ops}
spec:
  receivers:
    - type: webhook
      settings: {url: "https://hooks.example.com/ops", title: '{{ template "short" . }}', maxAlerts: 10}
    - {uid: mail, type: email, settings: {addresses: ops@example.com}, disableResolveMessage: true}
---
apiVersion: hashboard.dev/v1beta1
kind: GrafanaNotificationPolicy
metadata: {name: main}
spec:
  route:
    receiver: ops
    group_by: [alertname]
    routes:
      - {receiver: ops, object_matchers: [[severity, "=", critical]], continue: true}
    routeSelector: {matchLabels: {policy: main}}
---
apiVersion: hashboard.dev/v1beta1
kind: GrafanaNotificationPolicyRoute
metadata: {name: web, labels: {policy: main}}
spec:
  receiver: ops
  object_matchers: [[team, "=~", web|shop]]
  mute_time_intervals: [Nights/UTC]
  group_wait: 90s
---
apiVersion: hashboard.dev/v1beta1
kind: GrafanaAlertRuleGroup
metadata: {name: disks}
spec:
  folder: Team/Alerts
  interval: 2m
  rules:
    - uid: full
      title: Disk <full>
      condition: A
      for: 5m
      labels: {team: web}
      annotations: {summary: "{{ $labels.instance }} is full"}
      data: [{refId: A, datasourceUid: metrics, relativeTimeRange: {from: 600}, model: {expr: disk_free < 1.50}}]
    - title: No uid
      condition: A
      notificationSettings: {receiver: ops}
      data: [{refId: A, datasourceUid: metrics, relativeTimeRange: {from: 600}, model: {expr: up == 0}}]
