# Cases for `promtool test rules`. A check with no exp_alerts expects silence.
rule_files: [rules.yaml]
evaluation_interval: 1m
tests:
  - name: one replica is enough, in each shard
    interval: 1m
    input_series:
      - {series: 'up{job="hashboard-metrics", namespace="ops", pod="a"}', values: 1x20}
      - {series: 'up{job="hashboard-metrics", namespace="ops", pod="b"}', values: 0x20}
      - {series: 'up{job="hashboard-metrics-1a2b3c4d", namespace="ops", pod="c"}', values: 0x20}
      - {series: 'up{job="other", namespace="ops"}', values: 0x20}
    alert_rule_test:
      - {eval_time: 4m, alertname: HashboardDown}
      - eval_time: 6m
        alertname: HashboardDown
        exp_alerts:
          - exp_labels: {severity: critical, job: hashboard-metrics-1a2b3c4d, namespace: ops}
            exp_annotations: &down
              summary: No replica of Hashboard answers, so no change reaches Grafana.

  - name: no target at all
    interval: 1m
    input_series:
      - {series: 'up{job="other"}', values: 1x20}
    alert_rule_test:
      - eval_time: 6m
        alertname: HashboardDown
        exp_alerts:
          - {exp_labels: {severity: critical}, exp_annotations: *down}

  - name: a standby is fine until the leader is lost
    interval: 1m
    input_series:
      - {series: 'leader_election_master_status{job="hashboard-metrics", namespace="ops", pod="a"}', values: 1x10 0x10}
      - {series: 'leader_election_master_status{job="hashboard-metrics", namespace="ops", pod="b"}', values: 0x21}
    alert_rule_test:
      - {eval_time: 10m, alertname: HashboardHasNoLeader}
      - eval_time: 17m
        alertname: HashboardHasNoLeader
        exp_alerts:
          - exp_labels: {severity: critical, job: hashboard-metrics, namespace: ops}
            exp_annotations:
              summary: No replica of Hashboard holds the lease, so no change reaches Grafana.

  - name: a Grafana that is down speaks for its dashboards, and hides no other failure
    interval: 1m
    input_series:
      - {series: 'hashboard_resource_ready{kind="Grafana", resource_namespace="a", name="main", reason="Unreachable"}', values: 0x20}
      - {series: 'hashboard_resource_ready{kind="GrafanaDashboard", resource_namespace="a", name="cart", reason="Unreachable"}', values: 0x20}
      - {series: 'hashboard_resource_ready{kind="GrafanaDashboard", resource_namespace="a", name="paused", reason="Suspended"}', values: 0x20}
      - {series: 'hashboard_resource_ready{kind="GrafanaDashboard", resource_namespace="a", name="fine", reason="Synced"}', values: 1x20}
      # Its reason changes half way.
      - {series: 'hashboard_resource_ready{kind="GrafanaDashboard", resource_namespace="a", name="shop", reason="SourceNotFound"}', values: 0x7 stale}
      - {series: 'hashboard_resource_ready{kind="GrafanaDashboard", resource_namespace="a", name="shop", reason="InvalidContent"}', values: _x8 0x12}
    alert_rule_test:
      - {eval_time: 9m, alertname: HashboardGrafanaNotReady}
      - eval_time: 11m
        alertname: HashboardGrafanaNotReady
        exp_alerts:
          - exp_labels: {severity: warning, resource_namespace: a, name: main}
            exp_annotations:
              summary: Grafana a/main is not ready.
              description: Run `hashboard explain grafana/main -n a`.
      - {eval_time: 14m, alertname: HashboardResourceNotReady}
      - eval_time: 16m
        alertname: HashboardResourceNotReady
        exp_alerts:
          - &shop
            exp_labels: {severity: warning, kind: GrafanaDashboard, resource_namespace: a, name: shop}
            exp_annotations:
              summary: GrafanaDashboard a/shop is not ready.
              description: Run `hashboard explain GrafanaDashboard/shop -n a`.

  - name: a dashboard that can't reach a healthy Grafana speaks for itself
    interval: 1m
    input_series:
      - {series: 'hashboard_resource_ready{kind="Grafana", resource_namespace="a", name="main", reason="Connected"}', values: 1x20}
      - {series: 'hashboard_resource_ready{kind="Grafana", resource_namespace="a", name="paused", reason="Suspended"}', values: 0x20}
      - {series: 'hashboard_resource_ready{kind="GrafanaDashboard", resource_namespace="a", name="shop", reason="Unreachable"}', values: 0x20}
    alert_rule_test:
      - {eval_time: 16m, alertname: HashboardGrafanaNotReady}
      - {eval_time: 16m, alertname: HashboardResourceNotReady, exp_alerts: [*shop]}

  - name: server errors count, and 404 doesn't
    interval: 1m
    input_series:
      - {series: 'hashboard_grafana_requests_total{grafana="a/main", method="GET", code="200"}', values: 0+60x30}
      - {series: 'hashboard_grafana_requests_total{grafana="a/main", method="POST", code="500"}', values: 0+10x30}
      - {series: 'hashboard_grafana_requests_total{grafana="a/main", method="GET", code="error"}', values: 0+10x30}
      - {series: 'hashboard_grafana_requests_total{grafana="b/main", method="GET", code="404"}', values: 0+60x30}
      - {series: 'hashboard_grafana_requests_total{grafana="b/main", method="POST", code="429"}', values: 0+1x30}
    alert_rule_test:
      - eval_time: 20m
        alertname: HashboardGrafanaRequestsFailing
        exp_alerts:
          - exp_labels: {severity: warning, grafana: a/main}
            exp_annotations: {summary: 25% of the requests to Grafana a/main fail.}

  - name: slow dashboards and quick folders
    interval: 1m
    input_series:
      - {series: 'hashboard_sync_latency_seconds_bucket{kind="GrafanaDashboard", le="30"}', values: 0+8x30}
      - {series: 'hashboard_sync_latency_seconds_bucket{kind="GrafanaDashboard", le="60"}', values: 0+10x30}
      - {series: 'hashboard_sync_latency_seconds_bucket{kind="GrafanaDashboard", le="+Inf"}', values: 0+10x30}
      - {series: 'hashboard_sync_latency_seconds_bucket{kind="GrafanaFolder", le="30"}', values: 0+19x30}
      - {series: 'hashboard_sync_latency_seconds_bucket{kind="GrafanaFolder", le="60"}', values: 0+20x30}
      - {series: 'hashboard_sync_latency_seconds_bucket{kind="GrafanaFolder", le="+Inf"}', values: 0+20x30}
    alert_rule_test:
      - eval_time: 20m
        alertname: HashboardSyncSlow
        exp_alerts:
          - exp_labels: {severity: warning, kind: GrafanaDashboard}
            exp_annotations: {summary: One change in ten to a GrafanaDashboard takes over 30 seconds to reach Grafana.}

  - name: a fight, and one busy afternoon
    interval: 5m
    input_series:
      - {series: 'hashboard_drift_corrections_total{kind="GrafanaDashboard", grafana="a/main"}', values: 0+1x30}
      - {series: 'hashboard_drift_corrections_total{kind="GrafanaDashboard", grafana="b/main"}', values: 0+20x6 120x24}
    alert_rule_test:
      - eval_time: 130m
        alertname: HashboardDriftKeepsReturning
        exp_alerts:
          - exp_labels: {severity: info, kind: GrafanaDashboard, grafana: a/main}
            exp_annotations:
              summary: Something keeps changing a GrafanaDashboard in Grafana a/main.
              description: The DriftCorrected Events name the resources.
