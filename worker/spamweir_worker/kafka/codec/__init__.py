"""Kafka's record batches, decoded to and encoded from columns of records."""
