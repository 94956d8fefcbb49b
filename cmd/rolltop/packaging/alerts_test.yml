# promtool test rules cmd/rolltop/packaging/alerts_test.yml
rule_files: [alerts.yml]

tests:
  - name: a healthy pipeline that runs every hour raises nothing
    interval: 5m
    input_series:
      - {series: 'rolltop_healthy{pipeline="visits"}', values: 1x48}
      - {series: 'rolltop_last_run_success{pipeline="visits"}', values: 1x48}
      - {series: 'rolltop_last_run_timestamp_seconds{pipeline="visits"}', values: 0x11 3600x11 7200x11 10800x12}
    promql_expr_test:
      - {expr: "count_over_time(ALERTS[4h])", eval_time: 4h, exp_samples: []}

  - name: a problem fires after half an hour, for its own pipeline, and clears with the repair
    interval: 5m
    input_series:
      - {series: 'rolltop_healthy{pipeline="visits"}', values: 1x24}
      - {series: 'rolltop_healthy{pipeline="buyers"}', values: 0x11 1x12}
    alert_rule_test:
      - {alertname: RolltopUnhealthy, eval_time: 29m, exp_alerts: []}
      - alertname: RolltopUnhealthy
        eval_time: 31m
        exp_alerts:
          - exp_labels: {pipeline: buyers}
            exp_annotations: {summary: "Pipeline buyers has a problem; see rolltop status --check --pipeline buyers"}
      - {alertname: RolltopUnhealthy, eval_time: 61m, exp_alerts: []}

  - name: a failed run fires although the figures are still healthy
    interval: 5m
    input_series:
      - {series: 'rolltop_healthy{pipeline="visits"}', values: 1x12}
      - {series: 'rolltop_last_run_success{pipeline="visits"}', values: 0x12}
    alert_rule_test:
      - alertname: RolltopRunFailed
        eval_time: 31m
        exp_alerts:
          - exp_labels: {pipeline: visits}
            exp_annotations: {summary: "The last run of visits failed; see rolltop runs --pipeline visits"}

  - name: a timer that has stopped fires after three hours
    interval: 5m
    input_series:
      - {series: 'rolltop_last_run_timestamp_seconds{pipeline="visits"}', values: 0x48}
    alert_rule_test:
      - {alertname: RolltopNotRunning, eval_time: 179m, exp_alerts: []}
      - alertname: RolltopNotRunning
        eval_time: 181m
        exp_alerts:
          - exp_labels: {pipeline: visits}
            exp_annotations: {summary: "Pipeline visits has not run for three hours; see systemctl status rolltop.timer rolltop.service"}

  - name: metrics that vanish fire
    interval: 5m
    input_series:
      - {series: 'rolltop_healthy{pipeline="visits"}', values: 1 1 stale}
    alert_rule_test:
      - {alertname: RolltopMetricsAbsent, eval_time: 35m, exp_alerts: []}
      - alertname: RolltopMetricsAbsent
        eval_time: 45m
        exp_alerts:
          - exp_annotations: {summary: "Prometheus has no metrics from rolltop; check that node_exporter reads rolltop.prom"}
