"""Moves posts into Kafka topics: as they are, or with their normalized text added."""
