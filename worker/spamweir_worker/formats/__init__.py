"""A record's value as a message or a report, with one file for each format."""
