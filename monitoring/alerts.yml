# Prometheus alert rules for every feed that it scrapes. docs/monitoring.md describes the metrics.
groups:
  - name: batchfeed
    rules:
      # Instances that are gone serve nothing, so the feed is remembered for a day.
      - alert: BatchfeedDown
        expr: max by (feed) (max_over_time(batchfeed_ready[1d])) unless max by (feed) (batchfeed_ready) == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "No instance of {{ $labels.feed }} is working."
          description: "Read its log, and check Kafka and the schema registry."

      - alert: BatchfeedFallingBehind
        expr: sum by (feed) (batchfeed_lag_records) > 10000 and sum by (feed) (delta(batchfeed_lag_records[10m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Sentences reach {{ $labels.feed }} faster than it batches them."
          description: "Give it more cores, or more instances, up to its sentence partitions."

      # Duplicates and held-out sentences are rejected on purpose.
      - alert: BatchfeedManyRejects
        expr: >
          sum by (feed) (rate(batchfeed_rejected_total{reason!~"duplicate|held-out"}[10m]))
          > 0.05 * sum by (feed) (rate(batchfeed_sentences_total[10m]))
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.feed }} rejects more than one record for every 20 that it batches."
          description: "`batchfeed tail --rejected` shows why."

      - alert: BatchfeedDrift
        expr: time() - max by (feed) (batchfeed_drift_alarm_timestamp_seconds) < 1800
        labels: {severity: info}
        annotations:
          summary: "The sentences of {{ $labels.feed }} have changed."
          description: "`batchfeed status` names the tokens or labels that moved most."

      - alert: BatchfeedPoolFallsShort
        expr: max by (feed, pool) (batchfeed_mix_falls_short) == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The pool {{ $labels.pool }} of {{ $labels.feed }} gives less than its share."
          description: "`batchfeed status` says whether the pool or the window is too small."

      # A trainer that has finished is silent too, so this ends after an hour.
      - alert: BatchfeedTrainerSilent
        expr: >
          min by (feed, trainer) (batchfeed_trainer_silent_seconds) > 600 < 3600
          and max by (feed, trainer) (batchfeed_trainer_behind_batches) > 0
        labels: {severity: warning}
        annotations:
          summary: "The trainer {{ $labels.trainer }} of {{ $labels.feed }} has stopped, and batches wait for it."
          description: "If it has crashed, resume it from its checkpoint."

      - alert: BatchfeedTrainerLostBatches
        expr: >
          max by (feed, trainer) (batchfeed_trainer_lost_batches) > 0
          and min by (feed, trainer) (batchfeed_trainer_silent_seconds) < 3600
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.feed }} has deleted batches that the trainer {{ $labels.trainer }} had not read."
          description: "Raise topics.retention, and start the trainer at the oldest batch that is kept."

      - alert: BatchfeedNumberNotFinite
        expr: >
          min by (feed, trainer, name) (batchfeed_report_finite) == 0
          unless min by (feed, trainer, name) (batchfeed_report_batch offset 1h)
            == max by (feed, trainer, name) (batchfeed_report_batch)
        labels: {severity: critical}
        annotations:
          summary: "The trainer {{ $labels.trainer }} of {{ $labels.feed }} reports a {{ $labels.name }} that is not finite."
          description: "`batchfeed status` names the batch, and `batchfeed trace --batch` shows its sentences."

      - alert: BatchfeedFiguresStale
        expr: time() - max by (feed) (batchfeed_overview_timestamp_seconds) > 600
        labels: {severity: warning}
        annotations:
          summary: "The figures on the drift, pools and trainers of {{ $labels.feed }} are old."
          description: "No instance can read them from Kafka. `batchfeed status` shows the error."
