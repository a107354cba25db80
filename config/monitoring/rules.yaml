apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: hashboard
spec:
  # A ServiceMonitor names the job after the Service: hashboard-metrics, with a suffix for a shard.
  groups:
    - name: hashboard
      rules:
        - alert: HashboardDown
          expr: |
            max by (namespace, job) (up{job=~"hashboard-metrics.*"}) == 0
            or absent(up{job=~"hashboard-metrics.*"})
          for: 5m
          labels:
            severity: critical
          annotations:
            summary: No replica of Hashboard answers, so no change reaches Grafana.

        - alert: HashboardHasNoLeader
          expr: |
            max by (namespace, job) (leader_election_master_status{job=~"hashboard-metrics.*"}) == 0
          for: 5m
          labels:
            severity: critical
          annotations:
            summary: No replica of Hashboard holds the lease, so no change reaches Grafana.

        # These two alerts drop the reason label, so that a change of reason doesn't restart their wait.
        - alert: HashboardGrafanaNotReady
          expr: |
            max by (resource_namespace, name) (hashboard_resource_ready{kind="Grafana", reason!="Suspended"}) == 0
          for: 10m
          labels:
            severity: warning
          annotations:
            summary: Grafana {{ $labels.resource_namespace }}/{{ $labels.name }} is not ready.
            description: Run `hashboard explain grafana/{{ $labels.name }} -n {{ $labels.resource_namespace }}`.

        # A Grafana that is down raises its own alert, so its dashboards raise none.
        - alert: HashboardResourceNotReady
          expr: |
            max by (kind, resource_namespace, name) (
              hashboard_resource_ready{kind!="Grafana", reason!~"Suspended|Unreachable|Unauthorized"}
              or (
                hashboard_resource_ready{kind!="Grafana", reason=~"Unreachable|Unauthorized"}
                unless on () hashboard_resource_ready{kind="Grafana", reason!="Suspended"} == 0
              )
            ) == 0
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: "{{ $labels.kind }} {{ $labels.resource_namespace }}/{{ $labels.name }} is not ready."
            description: Run `hashboard explain {{ $labels.kind }}/{{ $labels.name }} -n {{ $labels.resource_namespace }}`.

        # 404, 409 and 412 are normal replies to a lookup or a concurrent write.
        - alert: HashboardGrafanaRequestsFailing
          expr: |
            sum by (grafana) (rate(hashboard_grafana_requests_total{code=~"5..|429|error"}[10m]))
            / sum by (grafana) (rate(hashboard_grafana_requests_total[10m])) > 0.1
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: "{{ $value | humanizePercentage }} of the requests to Grafana {{ $labels.grafana }} fail."

        - alert: HashboardSyncSlow
          expr: |
            histogram_quantile(0.9, sum by (kind, le) (rate(hashboard_sync_latency_seconds_bucket[10m]))) > 30
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: One change in ten to a {{ $labels.kind }} takes over 30 seconds to reach Grafana.

        # This checks how long corrections go on, not how many there are, so one person's edits don't fire it.
        - alert: HashboardDriftKeepsReturning
          expr: |
            sum by (kind, grafana) (increase(hashboard_drift_corrections_total[30m])) > 0
          for: 2h
          labels:
            severity: info
          annotations:
            summary: Something keeps changing a {{ $labels.kind }} in Grafana {{ $labels.grafana }}.
            description: The DriftCorrected Events name the resources.
