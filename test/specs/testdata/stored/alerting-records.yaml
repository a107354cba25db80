apiVersion: hashboard.dev/v1beta1
kind: GrafanaAlertRuleGroup
metadata: {name: records}
spec:
  folder: Team/Alerts
  rules:
    - title: job:up:sum
      record: {from: A, metric: "job:up:sum", targetDatasourceUid: metrics}
      data: [{refId: A, datasourceUid: metrics, relativeTimeRange: {from: 600}, model: {expr: sum by (job) (up)}}]
