"""Kafka a record batch at a time: columns of records in, columns of records out."""
