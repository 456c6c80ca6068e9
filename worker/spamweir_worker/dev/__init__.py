"""For trying spamweir out: a local Apache Kafka, and the demo."""
