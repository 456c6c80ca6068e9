"""The score loop: messages in, verdicts out. Every replica runs it on its partitions."""
