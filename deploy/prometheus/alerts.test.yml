# promtool test rules deploy/prometheus/alerts.test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m
tests:
  - name: everything goes wrong
    interval: 1m
    input_series:
      - {series: 'tmrw_consumer_lag_records{instance="a"}', values: 60000+5000x30}
      - {series: 'tmrw_model_age_seconds{instance="a"}', values: 600+60x30}
      - {series: 'tmrw_posts_total{instance="a"}', values: 0+1000x30}
      - {series: 'tmrw_normalized_posts_total{instance="a"}', values: 0x30}
      - {series: 'tmrw_refresh_failures_total{instance="a"}', values: 0x20 1x10}
      - {series: 'tmrw_skipped_records_total{instance="a",reason="malformed"}', values: 0+200x30}
      - {series: 'tmrw_http_request_duration_seconds_bucket{instance="a",route="/v1/normalize",le="0.025"}', values: 0+90x30}
      - {series: 'tmrw_http_request_duration_seconds_bucket{instance="a",route="/v1/normalize",le="0.5"}', values: 0+100x30}
      - {series: 'tmrw_http_request_duration_seconds_bucket{instance="a",route="/v1/normalize",le="+Inf"}', values: 0+100x30}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 25m
        exp_samples:
          - {labels: '{alertname="TmrwLagGrowing"}', value: 1}
          - {labels: '{alertname="TmrwModelStale"}', value: 1}
          - {labels: '{alertname="TmrwRefreshFailed"}', value: 1}
          - {labels: '{alertname="TmrwManySkips"}', value: 1}
          - {labels: '{alertname="TmrwSlowQueries"}', value: 1}
  - name: a backlog that shrinks, many repeats and quick queries are all well
    interval: 1m
    input_series:
      - {series: 'tmrw_consumer_lag_records{instance="a"}', values: 900000-5000x30}
      - {series: 'tmrw_model_age_seconds{instance="a"}', values: 20x30}
      - {series: 'tmrw_posts_total{instance="a"}', values: 0+1000x30}
      - {series: 'tmrw_normalized_posts_total{instance="a"}', values: 0x30}
      - {series: 'tmrw_refresh_failures_total{instance="a"}', values: 0x30}
      - {series: 'tmrw_skipped_records_total{instance="a",reason="repeat"}', values: 0+900x30}
      - {series: 'tmrw_skipped_records_total{instance="a",reason="malformed"}', values: 0+1x30}
      - {series: 'tmrw_http_request_duration_seconds_bucket{instance="a",route="/v1/normalize",le="0.025"}', values: 0+100x30}
      - {series: 'tmrw_http_request_duration_seconds_bucket{instance="a",route="/v1/normalize",le="+Inf"}', values: 0+100x30}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 25m, exp_samples: []}
  - name: an old model is well while no posts arrive
    interval: 1m
    input_series:
      - {series: 'tmrw_model_age_seconds{instance="a"}', values: 9000+60x30}
      - {series: 'tmrw_posts_total{instance="a"}', values: 500x30}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 25m, exp_samples: []}
