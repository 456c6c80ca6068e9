"""The service: Kafka I/O, the score, learn and follow loops, metrics and the command line."""
