# Made from deploy/prometheus/alerts.yaml by: python -m deploy.refresh alerts
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: spamweir
spec:
  # A deployment is one pair of job and namespace. Each alert has an entry in docs/runbook.md,
  # which also says how to make runbook_url point at your copy of it.
  groups:
    - name: spamweir-service
      rules:
        - alert: SpamweirDown
          # Replicas that are gone leave no series, so this remembers which deployments there were.
          expr: |
            (
              group by (job, namespace) (last_over_time(spamweir_ready[1d]))
              unless group by (job, namespace) (spamweir_ready == 1)
            )
            or absent_over_time(spamweir_ready[1d])
          for: 5m
          labels: { severity: critical }
          annotations:
            summary: No replica is ready
            description: Messages wait in the input topic and get no verdict.
            runbook_url: docs/runbook.md#spamweirdown

        - alert: SpamweirReplicaDown
          expr: up{job="spamweir"} == 0 or spamweir_ready == 0
          for: 10m
          labels: { severity: warning }
          annotations:
            summary: A replica is not ready
            description: "{{ $labels.instance }} cannot be scraped, or is not doing its work."
            runbook_url: docs/runbook.md#spamweirreplicadown

        - alert: SpamweirStalled
          # A start is no stall. A stall soon ends in a restart, which the alert has to outlast.
          expr: |
            timestamp(spamweir_progress_timestamp_seconds) - spamweir_progress_timestamp_seconds > 60
            and ignoring (loop) max_over_time(spamweir_ready[3m]) == 1
          keep_firing_for: 10m
          labels: { severity: warning }
          annotations:
            summary: A loop has hung
            description: The {{ $labels.loop }} loop of {{ $labels.instance }} hung for over a minute.
            runbook_url: docs/runbook.md#spamweirstalled

        - alert: SpamweirRestarting
          expr: |
            changes(process_start_time_seconds[30m]) >= 3
            and last_over_time(spamweir_ready[30m])
          labels: { severity: warning }
          annotations:
            summary: A replica keeps restarting
            description: "{{ $labels.instance }} restarted three times or more in half an hour."
            runbook_url: docs/runbook.md#spamweirrestarting

        - alert: SpamweirVerdictsLate
          # A verdict that never comes has no delay to measure, hence the second half.
          expr: |
            histogram_quantile(
              0.95, sum by (job, namespace, le) (rate(spamweir_delay_seconds_bucket[2m]))
            ) > 30
            or sum by (job, namespace) (
              spamweir_consumer_lag{loop="score"} > 0
              and ignoring (topic) rate(spamweir_commits_total{loop="score"}[2m]) == 0
            )
          for: 10m
          labels: { severity: critical }
          annotations:
            summary: Verdicts are late
            description: Messages have been waiting over 30 seconds for their verdicts.
            runbook_url: docs/runbook.md#spamweirverdictslate

        - alert: SpamweirRecordsSkipped
          # A replica meets a gap as it starts, which is often before its first scrape.
          expr: |
            increase(spamweir_skipped_offsets_total[1h]) > 0
            or (spamweir_skipped_offsets_total > 0 unless spamweir_skipped_offsets_total offset 1h)
          labels: { severity: critical }
          annotations:
            summary: Records were deleted before they were read
            description: Kafka deleted records of {{ $labels.topic }} that spamweir had not read.
            runbook_url: docs/runbook.md#spamweirrecordsskipped

        - alert: SpamweirDeadLettersRising
          expr: |
            sum by (job, namespace) (rate(spamweir_dead_letters_total[10m]))
            > 0.01 * sum by (job, namespace) (rate(spamweir_messages_total[10m]))
            and sum by (job, namespace) (increase(spamweir_dead_letters_total[10m])) >= 10
          for: 15m
          labels: { severity: warning }
          annotations:
            summary: Many records are unreadable
            description: There is more than one dead letter for every hundred verdicts.
            runbook_url: docs/runbook.md#spamweirdeadlettersrising

    - name: spamweir-model
      rules:
        - alert: SpamweirNoLearner
          expr: sum by (job, namespace) (spamweir_learner) == 0
          for: 10m
          labels: { severity: warning }
          annotations:
            summary: No replica is the learner
            description: Reports and commands wait in their topics, and the model is not learning.
            runbook_url: docs/runbook.md#spamweirnolearner

        - alert: SpamweirModelBehind
          # Behind where another replica was two minutes ago, or behind the topic and not moving.
          expr: |
            spamweir_model_position
            < on (job, namespace) group_left ()
              max by (job, namespace) (spamweir_model_position offset 2m)
            or (
              changes(spamweir_model_position[2m]) == 0
              and ignoring (loop, topic) spamweir_consumer_lag{loop="follow"} > 0
            )
          for: 10m
          labels: { severity: warning }
          annotations:
            summary: A replica is behind the model
            description: "{{ $labels.instance }} lacks the newest lessons."
            runbook_url: docs/runbook.md#spamweirmodelbehind

        - alert: SpamweirModelUntrained
          # An empty model does no harm until there are messages.
          expr: |
            max by (job, namespace) (spamweir_model_trained) == 0
            and sum by (job, namespace) (rate(spamweir_messages_total[10m])) > 0
          for: 30m
          labels: { severity: warning }
          annotations:
            summary: The model is untrained
            description: Every verdict is unsure, because the model has too little of spam or of ham.
            runbook_url: docs/runbook.md#spamweirmodeluntrained

        - alert: SpamweirReportsInvalid
          expr: |
            sum by (job, namespace) (rate(spamweir_reports_total{outcome="invalid"}[30m]))
            > 0.5 * sum by (job, namespace) (rate(spamweir_reports_total[30m]))
            and sum by (job, namespace) (increase(spamweir_reports_total{outcome="invalid"}[30m])) >= 5
          for: 35m
          labels: { severity: warning }
          annotations:
            summary: Most reports are invalid
            description: Over half of the reports cannot be read, so they teach nothing.
            runbook_url: docs/runbook.md#spamweirreportsinvalid

        - alert: SpamweirReportsHeld
          # A few percent of honest reports are held too.
          expr: |
            sum by (job, namespace) (increase(spamweir_reports_total{outcome="held"}[1h])) >= 20
            and sum by (job, namespace) (increase(spamweir_reports_total{outcome="held"}[1h]))
            > 0.2 * sum by (job, namespace) (increase(spamweir_reports_total{outcome=~"held|learned"}[1h]))
          for: 5m
          labels: { severity: warning }
          annotations:
            summary: Many reports are held
            description: Over a fifth of the last hour's reports would have harmed the model, and wait for you.
            runbook_url: docs/runbook.md#spamweirreportsheld

    - name: spamweir-verdicts
      rules:
        - alert: SpamweirSpamShareJumped
          # Unsure verdicts are left out, or a new model's first lessons would count as a jump.
          expr: |
            (
              sum by (job, namespace) (increase(spamweir_messages_total{verdict="spam"}[10m]))
              / (sum by (job, namespace) (increase(spamweir_messages_total{verdict!="unsure"}[10m])) >= 100)
            ) - (
              sum by (job, namespace) (increase(spamweir_messages_total{verdict="spam"}[6h] offset 30m))
              / (sum by (job, namespace) (increase(spamweir_messages_total{verdict!="unsure"}[6h] offset 30m)) >= 1000)
            ) > 0.15
          for: 10m
          labels: { severity: warning }
          annotations:
            summary: The share of spam has jumped
            description: It is over 15 points above that of the last six hours.
            runbook_url: docs/runbook.md#spamweirspamsharejumped

        - alert: SpamweirSpamShareFell
          # Unsure verdicts count, since they are delivered. The last part asks for enough traffic.
          expr: |
            (
              sum by (job, namespace) (increase(spamweir_messages_total{verdict="spam"}[30m]))
              / sum by (job, namespace) (increase(spamweir_messages_total[30m]))
            ) < 0.5 * (
              sum by (job, namespace) (increase(spamweir_messages_total{verdict="spam"}[6h] offset 1h))
              / sum by (job, namespace) (increase(spamweir_messages_total[6h] offset 1h))
            )
            and sum by (job, namespace) (increase(spamweir_messages_total[30m])) * (
              sum by (job, namespace) (increase(spamweir_messages_total{verdict="spam"}[6h] offset 1h))
              / sum by (job, namespace) (increase(spamweir_messages_total[6h] offset 1h))
            ) >= 50
          for: 10m
          labels: { severity: warning }
          annotations:
            summary: The share of spam has fallen
            description: It is under half of that of the hours before, so spam may be getting through.
            runbook_url: docs/runbook.md#spamweirspamsharefell

        - alert: SpamweirHamReportsRising
          # The wait is longer than the window, so that one batch of corrections does not count.
          expr: |
            sum by (job, namespace) (rate(spamweir_disputed_blocks_total[15m]))
            > 0.02 * sum by (job, namespace) (rate(spamweir_messages_total{verdict="spam"}[15m]))
            and sum by (job, namespace) (increase(spamweir_disputed_blocks_total[15m])) >= 5
          for: 20m
          labels: { severity: critical }
          annotations:
            summary: Good messages are being blocked
            description: Ham reports about blocked messages number over 2% of the spam verdicts.
            runbook_url: docs/runbook.md#spamweirhamreportsrising
