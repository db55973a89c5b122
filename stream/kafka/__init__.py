"""Connecting and writing to Kafka. Reading from it is in `stream.sources`."""
