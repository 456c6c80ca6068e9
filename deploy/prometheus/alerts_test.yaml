# promtool test rules deploy/prometheus/alerts_test.yaml
# A sample stands for a minute. Each case lists all that fires, so it shows that nothing else does.
rule_files: [alerts.yaml]

tests:
  - name: idle and never trained
    interval: 1m
    input_series:
      - &ready { series: 'spamweir_ready{instance="a"}', values: 1x200 }
      - { series: 'spamweir_learner{instance="a"}', values: 1x200 }
      - { series: 'spamweir_model_trained{instance="a"}', values: 0x200 }
      - { series: 'spamweir_model_position{instance="a"}', values: 3x200 }
      - { series: 'spamweir_messages_total{instance="a", verdict="ham"}', values: 0x200 }
      - { series: 'spamweir_messages_total{instance="a", verdict="spam"}', values: 0x200 }
      - { series: 'spamweir_dead_letters_total{instance="a"}', values: 0x200 }
      - { series: 'spamweir_skipped_offsets_total{instance="a"}', values: 0x200 }
      - { series: 'spamweir_disputed_blocks_total{instance="a"}', values: 0x200 }
      - { series: 'spamweir_commits_total{instance="a", loop="score"}', values: 0x200 }
      - { series: 'spamweir_consumer_lag{instance="a", loop="score", topic="messages"}', values: 0x200 }
      - { series: 'spamweir_consumer_lag{instance="a", loop="follow", topic="model"}', values: 0x200 }
      - { series: 'spamweir_progress_timestamp_seconds{instance="a", loop="score"}', values: 0+60x200 }
    promql_expr_test:
      - expr: &firing count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples: []
      - { expr: *firing , eval_time: 2h, exp_samples: [] }

  - name: a slow start, a backlog, and a model seeded some minutes later
    interval: 1m
    input_series:
      - { series: 'spamweir_ready{instance="a"}', values: _ 0 0 0 1x200 }
      - { series: 'spamweir_progress_timestamp_seconds{instance="a", loop="score"}', values: _ 0 0 0 240+60x200 }
      - { series: 'spamweir_learner{instance="a"}', values: _ 0 0 0 1x200 }
      - { series: 'spamweir_model_trained{instance="a"}', values: _ 0x15 1x200 }
      - { series: 'spamweir_delay_seconds_bucket{instance="a", le="1.0"}', values: _ 0x8 0+100x200 }
      - { series: 'spamweir_delay_seconds_bucket{instance="a", le="1800.0"}', values: _ 0x8 0+100x200 }
      - { series: 'spamweir_delay_seconds_bucket{instance="a", le="+Inf"}', values: _ 0x3 9000+9000x4 45000+100x200 }
      - { series: 'spamweir_messages_total{instance="a", verdict="unsure"}', values: _ 0+100x15 1500x200 }
      - { series: 'spamweir_messages_total{instance="a", verdict="ham"}', values: _ 0x15 0+60x200 }
      - { series: 'spamweir_messages_total{instance="a", verdict="spam"}', values: _ 0x15 0+40x200 }
      - { series: 'spamweir_disputed_blocks_total{instance="a"}', values: _ 0x15 300x200 }
    promql_expr_test:
      - { expr: *firing , eval_time: 3m, exp_samples: [] }
      - { expr: *firing , eval_time: 6m, exp_samples: [] }
      - { expr: *firing , eval_time: 15m, exp_samples: [] }
      - { expr: *firing , eval_time: 30m, exp_samples: [] }
      - { expr: *firing , eval_time: 45m, exp_samples: [] }
      - { expr: *firing , eval_time: 60m, exp_samples: [] }

  - name: no replica was ever scraped
    interval: 1m
    input_series:
    promql_expr_test:
      - { expr: *firing , eval_time: 4m, exp_samples: [] }
      - expr: *firing
        eval_time: 6m
        exp_samples:
          - { labels: '{alertname="SpamweirDown"}', value: 1 }

  - name: all replicas of one deployment are gone, and another deployment runs
    interval: 1m
    input_series:
      - *ready
      - { series: 'spamweir_ready{instance="b", namespace="production"}', values: 1x10 stale }
    promql_expr_test:
      - { expr: *firing , eval_time: 14m, exp_samples: [] }
      - expr: *firing
        eval_time: 17m
        exp_samples:
          - { labels: '{alertname="SpamweirDown"}', value: 1 }
      - expr: *firing
        eval_time: 3h
        exp_samples:
          - { labels: '{alertname="SpamweirDown"}', value: 1 }

  - name: Kafka is out of reach
    interval: 1m
    input_series:
      - { series: 'spamweir_ready{instance="a"}', values: 1x10 0x30 }
      - { series: 'spamweir_learner{instance="a"}', values: 1x10 0x30 }
    promql_expr_test:
      - expr: *firing
        eval_time: 17m
        exp_samples:
          - { labels: '{alertname="SpamweirDown"}', value: 1 }
      - expr: *firing
        eval_time: 22m
        exp_samples:
          - { labels: '{alertname="SpamweirDown"}', value: 1 }
          - { labels: '{alertname="SpamweirReplicaDown"}', value: 1 }
          - { labels: '{alertname="SpamweirNoLearner"}', value: 1 }

  - name: a replica is replaced
    interval: 1m
    input_series:
      - *ready
      - { series: 'spamweir_ready{instance="b"}', values: 1x10 stale }
      - { series: 'spamweir_ready{instance="c"}', values: _x10 0 1x60 }
    promql_expr_test:
      - { expr: *firing , eval_time: 12m, exp_samples: [] }
      - { expr: *firing , eval_time: 30m, exp_samples: [] }

  - name: one replica does not answer
    interval: 1m
    input_series:
      - *ready
      - { series: 'up{instance="b", job="spamweir"}', values: 1x10 0x30 }
    promql_expr_test:
      - { expr: *firing , eval_time: 19m, exp_samples: [] }
      - expr: *firing
        eval_time: 22m
        exp_samples:
          - { labels: '{alertname="SpamweirReplicaDown"}', value: 1 }

  - name: a loop hangs until a restart
    interval: 1m
    input_series:
      - *ready
      - { series: 'spamweir_progress_timestamp_seconds{instance="a", loop="score"}', values: 0+60x10 600 600 780+60x30 }
    promql_expr_test:
      - { expr: *firing , eval_time: 11m, exp_samples: [] }
      - expr: *firing
        eval_time: 12m
        exp_samples:
          - { labels: '{alertname="SpamweirStalled"}', value: 1 }
      - expr: *firing
        eval_time: 20m
        exp_samples:
          - { labels: '{alertname="SpamweirStalled"}', value: 1 }
      - { expr: *firing , eval_time: 30m, exp_samples: [] }

  - name: a replica restarts again and again
    interval: 1m
    input_series:
      - *ready
      - { series: 'process_start_time_seconds{instance="a"}', values: 0x5 1x5 2x5 3x20 }
      - { series: 'process_start_time_seconds{instance="not-spamweir"}', values: 0+1x40 }
    promql_expr_test:
      - { expr: *firing , eval_time: 15m, exp_samples: [] }
      - expr: *firing
        eval_time: 20m
        exp_samples:
          - { labels: '{alertname="SpamweirRestarting"}', value: 1 }

  - name: a tenth of the verdicts are late
    interval: 1m
    input_series:
      - *ready
      - { series: 'spamweir_delay_seconds_bucket{instance="a", le="30.0"}', values: 0+90x30 }
      - { series: 'spamweir_delay_seconds_bucket{instance="a", le="300.0"}', values: 0+100x30 }
      - { series: 'spamweir_delay_seconds_bucket{instance="a", le="+Inf"}', values: 0+100x30 }
    promql_expr_test:
      - { expr: *firing , eval_time: 9m, exp_samples: [] }
      - expr: *firing
        eval_time: 12m
        exp_samples:
          - { labels: '{alertname="SpamweirVerdictsLate"}', value: 1 }

  - name: messages wait and the verdicts stop
    interval: 1m
    input_series:
      - *ready
      - { series: 'spamweir_consumer_lag{instance="a", loop="score", topic="messages"}', values: 500x40 }
      - { series: 'spamweir_commits_total{instance="a", loop="score"}', values: 0+50x15 750x25 }
    promql_expr_test:
      - { expr: *firing , eval_time: 15m, exp_samples: [] }
      - expr: *firing
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="SpamweirVerdictsLate"}', value: 1 }

  - name: retention deletes unread messages
    interval: 1m
    input_series:
      - *ready
      - { series: 'spamweir_skipped_offsets_total{instance="a"}', values: 0x70 40x100 }
    promql_expr_test:
      - { expr: *firing , eval_time: 70m, exp_samples: [] }
      - expr: *firing
        eval_time: 72m
        exp_samples:
          - { labels: '{alertname="SpamweirRecordsSkipped"}', value: 1 }
      - { expr: *firing , eval_time: 140m, exp_samples: [] }

  - name: a replica met a gap before its first scrape
    interval: 1m
    input_series:
      - *ready
      - { series: 'spamweir_skipped_offsets_total{instance="a"}', values: 40x100 }
    promql_expr_test:
      - expr: *firing
        eval_time: 1m
        exp_samples:
          - { labels: '{alertname="SpamweirRecordsSkipped"}', value: 1 }
      - { expr: *firing , eval_time: 70m, exp_samples: [] }

  - name: dead letters go from a thousandth to a tenth
    interval: 1m
    input_series:
      - *ready
      - { series: 'spamweir_messages_total{instance="a", verdict="ham"}', values: 0+2000x70 }
      - { series: 'spamweir_dead_letters_total{instance="a"}', values: 0+2x30 260+200x40 }
    promql_expr_test:
      - { expr: *firing , eval_time: 30m, exp_samples: [] }
      - expr: *firing
        eval_time: 50m
        exp_samples:
          - { labels: '{alertname="SpamweirDeadLettersRising"}', value: 1 }

  - name: the learner leaves and none follows
    interval: 1m
    input_series:
      - *ready
      - { series: 'spamweir_learner{instance="a"}', values: 1x10 0x30 }
      - { series: 'spamweir_learner{instance="b"}', values: 0x40 }
    promql_expr_test:
      - { expr: *firing , eval_time: 15m, exp_samples: [] }
      - expr: *firing
        eval_time: 22m
        exp_samples:
          - { labels: '{alertname="SpamweirNoLearner"}', value: 1 }

  - name: one replica follows a busy model at half speed from the 20th minute
    interval: 1m
    input_series:
      - *ready
      - { series: 'spamweir_model_position{instance="a"}', values: 0+100x60 }
      - { series: 'spamweir_model_position{instance="b"}', values: 0+100x20 2050+50x40 }
      - { series: 'spamweir_consumer_lag{instance="a", loop="follow", topic="model"}', values: 7x60 }
    promql_expr_test:
      - { expr: *firing , eval_time: 20m, exp_samples: [] }
      - expr: *firing
        eval_time: 40m
        exp_samples:
          - { labels: '{alertname="SpamweirModelBehind"}', value: 1 }

  - name: the only replica stops following
    interval: 1m
    input_series:
      - *ready
      - { series: 'spamweir_model_position{instance="a"}', values: 90x30 }
      - { series: 'spamweir_consumer_lag{instance="a", loop="follow", topic="model"}', values: 0+10x30 }
    promql_expr_test:
      - { expr: *firing , eval_time: 5m, exp_samples: [] }
      - expr: *firing
        eval_time: 15m
        exp_samples:
          - { labels: '{alertname="SpamweirModelBehind"}', value: 1 }

  - name: messages meet an untrained model
    interval: 1m
    input_series:
      - *ready
      - { series: 'spamweir_model_trained{instance="a"}', values: 0x60 }
      - { series: 'spamweir_messages_total{instance="a", verdict="unsure"}', values: 0+10x60 }
    promql_expr_test:
      - { expr: *firing , eval_time: 25m, exp_samples: [] }
      - expr: *firing
        eval_time: 35m
        exp_samples:
          - { labels: '{alertname="SpamweirModelUntrained"}', value: 1 }

  - name: reports lose their label
    interval: 1m
    input_series:
      - *ready
      - { series: 'spamweir_reports_total{instance="a", outcome="learned"}', values: 0+10x40 400x80 }
      - { series: 'spamweir_reports_total{instance="a", outcome="invalid"}', values: 0+1x40 50+10x80 }
    promql_expr_test:
      - { expr: *firing , eval_time: 50m, exp_samples: [] }
      - expr: *firing
        eval_time: 100m
        exp_samples:
          - { labels: '{alertname="SpamweirReportsInvalid"}', value: 1 }

  - name: spam goes from a tenth to a half
    interval: 1m
    input_series:
      - *ready
      - { series: 'spamweir_messages_total{instance="a", verdict="ham"}', values: 0+90x120 }
      - { series: 'spamweir_messages_total{instance="a", verdict="spam"}', values: 0+10x80 890+90x40 }
    promql_expr_test:
      - { expr: *firing , eval_time: 80m, exp_samples: [] }
      - expr: *firing
        eval_time: 100m
        exp_samples:
          - { labels: '{alertname="SpamweirSpamShareJumped"}', value: 1 }

  - name: ham reports go from a hundredth of the spam verdicts to a twentieth
    interval: 1m
    input_series:
      - *ready
      - { series: 'spamweir_messages_total{instance="a", verdict="spam"}', values: 0+100x90 }
      - { series: 'spamweir_disputed_blocks_total{instance="a"}', values: 0+1x40 45+5x50 }
    promql_expr_test:
      - { expr: *firing , eval_time: 40m, exp_samples: [] }
      - expr: *firing
        eval_time: 70m
        exp_samples:
          - { labels: '{alertname="SpamweirHamReportsRising"}', value: 1 }

  - name: held reports go from a twentieth to a half
    interval: 1m
    input_series:
      - *ready
      - { series: 'spamweir_reports_total{instance="a", outcome="learned"}', values: 0+19x150 }
      - { series: 'spamweir_reports_total{instance="a", outcome="held"}', values: 0+1x90 109+19x60 }
    promql_expr_test:
      - { expr: *firing , eval_time: 90m, exp_samples: [] }
      - expr: *firing
        eval_time: 120m
        exp_samples:
          - { labels: '{alertname="SpamweirReportsHeld"}', value: 1 }

  - name: a handful of reports, all held
    interval: 1m
    input_series:
      - *ready
      - { series: 'spamweir_reports_total{instance="a", outcome="held"}', values: 0x10 5x60 }
    promql_expr_test:
      - { expr: *firing , eval_time: 30m, exp_samples: [] }

  - name: most spam becomes unsure
    interval: 1m
    input_series:
      - *ready
      - { series: 'spamweir_messages_total{instance="a", verdict="ham"}', values: 0+90x180 }
      - { series: 'spamweir_messages_total{instance="a", verdict="spam"}', values: 0+10x120 1203+3x60 }
      - { series: 'spamweir_messages_total{instance="a", verdict="unsure"}', values: 0x120 7+7x60 }
    promql_expr_test:
      - { expr: *firing , eval_time: 120m, exp_samples: [] }
      - expr: *firing
        eval_time: 160m
        exp_samples:
          - { labels: '{alertname="SpamweirSpamShareFell"}', value: 1 }

  - name: a quiet night with no spam
    interval: 1m
    input_series:
      - *ready
      - { series: 'spamweir_messages_total{instance="a", verdict="ham"}', values: 0+90x120 10802+2x60 }
      - { series: 'spamweir_messages_total{instance="a", verdict="spam"}', values: 0+10x120 1200x60 }
    promql_expr_test:
      - { expr: *firing , eval_time: 145m, exp_samples: [] }
      - { expr: *firing , eval_time: 170m, exp_samples: [] }
