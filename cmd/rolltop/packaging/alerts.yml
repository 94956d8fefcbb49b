# Prometheus alert rules for the metrics that rolltop.service writes.
groups:
  - name: rolltop
    rules:
      - alert: RolltopUnhealthy
        expr: rolltop_healthy == 0
        for: 30m
        annotations:
          summary: "Pipeline {{ $labels.pipeline }} has a problem; see rolltop status --check --pipeline {{ $labels.pipeline }}"
      - alert: RolltopRunFailed
        expr: rolltop_last_run_success == 0
        for: 30m
        annotations:
          summary: "The last run of {{ $labels.pipeline }} failed; see rolltop runs --pipeline {{ $labels.pipeline }}"
      # This also fires when the metrics file is no longer rewritten, as the others then keep their old values.
      - alert: RolltopNotRunning
        expr: time() - rolltop_last_run_timestamp_seconds > 3 * 3600
        annotations:
          summary: "Pipeline {{ $labels.pipeline }} has not run for three hours; see systemctl status rolltop.timer rolltop.service"
      - alert: RolltopMetricsAbsent
        expr: absent(rolltop_healthy)
        for: 30m
        annotations:
          summary: "Prometheus has no metrics from rolltop; check that node_exporter reads rolltop.prom"
