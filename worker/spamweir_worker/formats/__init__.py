"""A record's value as a message or a report, with one file for each format.

To add a format, write a `decoder.Decoder` in a file of its own and enter it in `registry.DECODERS`.
"""
