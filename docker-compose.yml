# Apache Kafka, Confluent's Schema Registry and one feed, on the ports that the commands use by default.
# FEED_DIR holds the config and the files it names; FEED_CONFIG is its path in there. See docs/deployment.md.
name: batchfeed

services:
  kafka:
    # Not 4.3 or 4.4.0: see "Brokers to avoid" in docs/guarantees.md.
    image: apache/kafka:4.2.2
    restart: unless-stopped
    ports:
      - 127.0.0.1:9092:9092
    volumes:
      - kafka:/var/lib/kafka/data
    # A power cut soon after the first start can leave this file empty. The broker starts without it, but not with that.
    command:
      - bash
      - -c
      - |
        [ -s /var/lib/kafka/data/bootstrap.checkpoint ] || rm -f /var/lib/kafka/data/bootstrap.checkpoint
        exec /etc/kafka/docker/run
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: HOST://:9092,CONTAINERS://:19092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,CONTAINERS://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,CONTAINERS:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: CONTAINERS
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      # No replica stands in for the disk, so a write is synced before it is acknowledged.
      KAFKA_LOG_FLUSH_INTERVAL_MESSAGES: 1
      KAFKA_LOG_RETENTION_CHECK_INTERVAL_MS: 5000
      KAFKA_OFFSETS_RETENTION_MINUTES: 52560000
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-cluster.sh, cluster-id, --bootstrap-server, "kafka:19092"]
      interval: 15s
      timeout: 15s
      start_period: 60s

  registry:
    image: confluentinc/cp-schema-registry:8.3.1
    restart: unless-stopped
    depends_on:
      kafka:
        condition: service_healthy
    ports:
      - 127.0.0.1:8081:8081
    environment:
      SCHEMA_REGISTRY_HOST_NAME: registry
      SCHEMA_REGISTRY_LISTENERS: http://0.0.0.0:8081
      SCHEMA_REGISTRY_KAFKASTORE_BOOTSTRAP_SERVERS: PLAINTEXT://kafka:19092
      SCHEMA_REGISTRY_KAFKASTORE_TOPIC_REPLICATION_FACTOR: 1
    volumes:
      - ./docker/healthcheck:/usr/local/bin/healthcheck:ro
    healthcheck:
      test: [CMD, /usr/local/bin/healthcheck, "8081", /subjects]
      interval: 10s
      timeout: 5s
      start_period: 60s

  feed:
    image: batchfeed:cpu
    build:
      context: .
      target: cpu
    restart: unless-stopped
    stop_grace_period: 40s
    depends_on:
      kafka:
        condition: service_healthy
      registry:
        condition: service_healthy
    ports:
      - 127.0.0.1:9400:9400
    volumes:
      - ${FEED_DIR:-./examples}:/feed:ro
      - huggingface:/home/batchfeed/huggingface
      - state:/home/batchfeed/state
    environment:
      HF_HOME: /home/batchfeed/huggingface
      HF_TOKEN: ${HF_TOKEN:-}
      BATCHFEED_STATE: /home/batchfeed/state
      # For `metrics: {token: "${PAGE_TOKEN}"}` in the config. Without a token, the page shows no texts.
      PAGE_TOKEN: ${PAGE_TOKEN:-}
    command:
      - run
      - --config=/feed/${FEED_CONFIG:-classification/feed.yaml}
      - --bootstrap=kafka:19092
      - --registry=http://registry:8081
      - --metrics-host=0.0.0.0
      - --metrics-port=9400

volumes:
  kafka:
  huggingface:
  state:
