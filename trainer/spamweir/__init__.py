"""The model: features, lessons, the feedback policy, corpora and evaluation. No Kafka."""
