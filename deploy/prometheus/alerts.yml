# docs/operations.md says what to do about each.
groups:
  - name: tmrw
    rules:
      - alert: TmrwLagGrowing
        expr: sum(tmrw_consumer_lag_records) > 50000 and sum(deriv(tmrw_consumer_lag_records[10m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations: {summary: Posts arrive faster than they are read.}
      - alert: TmrwModelStale
        expr: tmrw_model_age_seconds > 900 and on () sum(increase(tmrw_posts_total[10m])) > 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "Posts are being learned, but this process has an old model."}
      - alert: TmrwRefreshFailed
        expr: increase(tmrw_refresh_failures_total[10m]) > 0
        labels: {severity: warning}
        annotations: {summary: A refresh failed. The last good version is still served.}
      - alert: TmrwManySkips
        expr: |
          sum(rate(tmrw_skipped_records_total{reason=~"null|undecodable|malformed|oversized|no_text|lost"}[5m]))
            > 0.05 * (sum(rate(tmrw_posts_total[5m])) + sum(rate(tmrw_normalized_posts_total[5m])))
        for: 10m
        labels: {severity: warning}
        annotations: {summary: More than one record in twenty is unreadable.}
      - alert: TmrwSlowQueries
        expr: |
          histogram_quantile(0.99,
            sum by (le, instance) (rate(tmrw_http_request_duration_seconds_bucket{route="/v1/normalize"}[5m]))) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations: {summary: One query in a hundred takes over 50 ms.}
