# promtool test rules monitoring/alerts.test.yml
# In each test the feed `ill` must raise the alert, and the others must not.
rule_files: [alerts.yml]
tests:
  - name: a feed is down when no instance is ready, or all are gone
    interval: 1m
    input_series:
      - {series: 'batchfeed_ready{feed="ill", instance="a"}', values: "1x9 stale"}
      - {series: 'batchfeed_ready{feed="ill", instance="b"}', values: "1x9 0x10 stale"}
      - {series: 'batchfeed_ready{feed="well", instance="a"}', values: "1x9 stale"}
      - {series: 'batchfeed_ready{feed="well", instance="b"}', values: "1x9 0 0 1x60"}
    promql_expr_test:
      - {expr: &firing 'count by (alertname, feed) (ALERTS{alertstate="firing"})', eval_time: 13m, exp_samples: []}
      - {expr: *firing, eval_time: 17m, exp_samples: &down [{labels: '{alertname="BatchfeedDown", feed="ill"}', value: 1}]}
      - {expr: *firing, eval_time: 60m, exp_samples: *down}

  - name: a lag counts only while it grows
    interval: 1m
    input_series:
      - {series: 'batchfeed_lag_records{feed="ill"}', values: "0+5000x60"}
      - {series: 'batchfeed_lag_records{feed="catching-up"}', values: "900000-5000x60"}
      - {series: 'batchfeed_lag_records{feed="small"}', values: "0+10x60"}
    promql_expr_test:
      - {expr: *firing, eval_time: 30m, exp_samples: [{labels: '{alertname="BatchfeedFallingBehind", feed="ill"}', value: 1}]}

  - name: rejects count unless they are on purpose
    interval: 1m
    input_series:
      - {series: 'batchfeed_sentences_total{feed="ill"}', values: "0x60"}
      - {series: 'batchfeed_rejected_total{feed="ill", reason="undecodable"}', values: "0+10x60"}
      - {series: 'batchfeed_sentences_total{feed="well"}', values: "0+1000x60"}
      - {series: 'batchfeed_rejected_total{feed="well", reason="undecodable"}', values: "0+10x60"}
      - {series: 'batchfeed_rejected_total{feed="well", reason="duplicate"}', values: "0+900x60"}
      - {series: 'batchfeed_rejected_total{feed="well", reason="held-out"}', values: "0+900x60"}
    promql_expr_test:
      - {expr: *firing, eval_time: 30m, exp_samples: [{labels: '{alertname="BatchfeedManyRejects", feed="ill"}', value: 1}]}

  - name: a drift alarm is one alert for all instances, for half an hour
    interval: 1m
    input_series:
      - {series: 'batchfeed_drift_alarm_timestamp_seconds{feed="ill", instance="a"}', values: "_x10 600x60"}
      - {series: 'batchfeed_drift_alarm_timestamp_seconds{feed="ill", instance="b"}', values: "_x10 600x60"}
    promql_expr_test:
      - {expr: *firing, eval_time: 5m, exp_samples: []}
      - {expr: *firing, eval_time: 11m, exp_samples: [{labels: '{alertname="BatchfeedDrift", feed="ill"}', value: 1}]}
      - {expr: *firing, eval_time: 41m, exp_samples: []}

  - name: a pool may fall short while it fills
    interval: 1m
    input_series:
      - {series: 'batchfeed_mix_falls_short{feed="ill", pool="general"}', values: "1x60"}
      - {series: 'batchfeed_mix_falls_short{feed="well", pool="replay"}', values: "1x10 0x50"}
    promql_expr_test:
      - {expr: *firing, eval_time: 9m, exp_samples: []}
      - {expr: *firing, eval_time: 40m, exp_samples: [{labels: '{alertname="BatchfeedPoolFallsShort", feed="ill"}', value: 1}]}

  - name: a silent trainer counts if batches wait, and not for ever
    interval: 1m
    input_series:
      - {series: 'batchfeed_trainer_silent_seconds{feed="ill", trainer="t"}', values: "0+60x90"}
      - {series: 'batchfeed_trainer_behind_batches{feed="ill", trainer="t"}', values: "5x90"}
      - {series: 'batchfeed_trainer_silent_seconds{feed="finished", trainer="t"}', values: "0+60x90"}
      - {series: 'batchfeed_trainer_behind_batches{feed="finished", trainer="t"}', values: "0x90"}
    promql_expr_test:
      - {expr: *firing, eval_time: 9m, exp_samples: []}
      - {expr: *firing, eval_time: 15m, exp_samples: [{labels: '{alertname="BatchfeedTrainerSilent", feed="ill"}', value: 1}]}
      - {expr: *firing, eval_time: 70m, exp_samples: []}

  - name: only a living trainer loses batches
    interval: 1m
    input_series:
      - {series: 'batchfeed_trainer_lost_batches{feed="ill", trainer="t"}', values: "3x9"}
      - {series: 'batchfeed_trainer_silent_seconds{feed="ill", trainer="t"}', values: "2x9"}
      - {series: 'batchfeed_trainer_lost_batches{feed="abandoned", trainer="t"}', values: "3x9"}
      - {series: 'batchfeed_trainer_silent_seconds{feed="abandoned", trainer="t"}', values: "90000x9"}
    promql_expr_test:
      - {expr: *firing, eval_time: 5m, exp_samples: [{labels: '{alertname="BatchfeedTrainerLostBatches", feed="ill"}', value: 1}]}

  - name: a loss that is not finite counts until an hour after the last report
    interval: 1m
    input_series:
      - {series: 'batchfeed_report_finite{feed="ill", trainer="t", name="loss"}', values: "1x4 0x90"}
      - {series: 'batchfeed_report_batch{feed="ill", trainer="t", name="loss"}', values: "0+10x4 50x90"}
      - {series: 'batchfeed_report_finite{feed="well", trainer="t", name="loss"}', values: "1x95"}
      - {series: 'batchfeed_report_batch{feed="well", trainer="t", name="loss"}', values: "0+10x95"}
    promql_expr_test:
      - {expr: *firing, eval_time: 6m, exp_samples: [{labels: '{alertname="BatchfeedNumberNotFinite", feed="ill"}', value: 1}]}
      - {expr: *firing, eval_time: 70m, exp_samples: []}

  - name: figures are stale when no instance can read them
    interval: 1m
    input_series:
      - {series: 'batchfeed_overview_timestamp_seconds{feed="ill", instance="a"}', values: "0x20"}
      - {series: 'batchfeed_overview_timestamp_seconds{feed="well", instance="a"}', values: "0x20"}
      - {series: 'batchfeed_overview_timestamp_seconds{feed="well", instance="b"}', values: "0+60x20"}
    promql_expr_test:
      - {expr: *firing, eval_time: 15m, exp_samples: [{labels: '{alertname="BatchfeedFiguresStale", feed="ill"}', value: 1}]}
