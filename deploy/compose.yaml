# A monitored filter on one machine. See docs/deploying.md.
name: spamweir

x-spamweir: &spamweir
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  environment:
    SPAMWEIR_BOOTSTRAP_SERVERS: kafka:19092
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

# The sample has a group and topics of its own, so that the real model never learns it.
x-sample: &sample
  <<: *spamweir
  profiles: [sample]
  environment:
    SPAMWEIR_BOOTSTRAP_SERVERS: kafka:19092
    SPAMWEIR_GROUP: sample
    SPAMWEIR_INPUT_TOPIC: sample.messages
    SPAMWEIR_OUTPUT_TOPIC: sample.verdicts
    SPAMWEIR_FEEDBACK_TOPIC: sample.feedback

services:
  kafka:
    # 4.3.0 to 4.4.0 can leave a transaction hanging as they shut down: see docs/guarantees.md.
    image: &kafka apache/kafka:4.2.2
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      CLUSTER_ID: c3BhbXdlaXItY29tcG9zZQ
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:19093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: CONTAINERS
      KAFKA_LISTENERS: HOST://:9092,CONTAINERS://:19092,CONTROLLER://localhost:19093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,CONTAINERS://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,CONTAINERS:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      # A model topic that a stray client made would not be compacted.
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    healthcheck:
      test: [CMD, bash, -c, ": < /dev/tcp/127.0.0.1/19092"]
      interval: 3s
      start_period: 2m

  # The worker makes every topic but its input. Six partitions give work to six replicas.
  input-topic:
    image: *kafka
    command: >
      /opt/kafka/bin/kafka-topics.sh --bootstrap-server kafka:19092
      --create --if-not-exists --topic messages --partitions 6
    depends_on:
      kafka: { condition: service_healthy }

  worker:
    <<: *spamweir
    restart: unless-stopped
    stop_grace_period: 30s
    depends_on:
      input-topic: { condition: service_completed_successfully }

  prometheus:
    image: prom/prometheus:v3.13.2
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./prometheus/prometheus.yaml:/etc/prometheus/prometheus.yml:ro,z
      - ./prometheus/alerts.yaml:/etc/prometheus/alerts.yaml:ro,z
      - prometheus:/prometheus

  grafana:
    image: grafana/grafana:13.2.2
    restart: unless-stopped
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./grafana/datasource.yaml:/etc/grafana/provisioning/datasources/prometheus.yaml:ro,z
      - ./grafana/provider.yaml:/etc/grafana/provisioning/dashboards/spamweir.yaml:ro,z
      - ./grafana/spamweir.json:/etc/grafana/dashboards/spamweir.json:ro,z
    environment:
      # Anyone on this machine may look. There is no account, and so no password.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_AUTH_BASIC_ENABLED: "false"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      # Or each start would replace the image's Prometheus plugin with one from the internet.
      GF_PLUGINS_PREINSTALL_AUTO_UPDATE: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/spamweir.json

  sample-topic:
    image: *kafka
    profiles: [sample]
    command: >
      /opt/kafka/bin/kafka-topics.sh --bootstrap-server kafka:19092
      --create --if-not-exists --topic sample.messages --partitions 6
    depends_on:
      kafka: { condition: service_healthy }

  sample-worker:
    <<: *sample
    stop_grace_period: 30s
    depends_on:
      sample-topic: { condition: service_completed_successfully }

  seed:
    <<: *sample
    command: train /sample.tsv --publish
    volumes: ["../worker/spamweir_worker/dev/demo/sample.tsv:/sample.tsv:ro,z"]
    depends_on:
      sample-worker: { condition: service_healthy }

  traffic:
    <<: *sample
    entrypoint: python -m spamweir_worker.dev.demo.feed
    command: kafka:19092 sample.messages sample.verdicts sample.feedback
    # The image's check asks a worker's port. Disabling it would fail `up --wait` too.
    healthcheck:
      test: [CMD, "true"]
    depends_on:
      seed: { condition: service_completed_successfully }

volumes:
  kafka:
  prometheus:
