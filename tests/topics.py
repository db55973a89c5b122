"""Writes and reads topics with a plain client."""

from contextlib import closing

from kafka import KafkaConsumer, TopicPartition

from stream.kafka.connection import Cluster


def send(url, values, partitions=1, config=None, **record):
    cluster = Cluster.parse(url)
    cluster.create_topic(cluster.topic, partitions, config or {})
    with closing(cluster.producer()) as producer:
        for number, value in enumerate(values):
            value = value.encode() if isinstance(value, str) else value
            producer.send(
                cluster.topic, value, partition=number % partitions, **{"key": b"" if value is None else None} | record
            )
        producer.flush()


def records_of(url):
    cluster, records = Cluster.parse(url), []
    with closing(KafkaConsumer(bootstrap_servers=cluster.hosts, auto_offset_reset="earliest")) as consumer:
        partitions = [TopicPartition(cluster.topic, number) for number in consumer.partitions_for_topic(cluster.topic)]
        consumer.assign(partitions)
        total = sum(consumer.end_offsets(partitions).values())
        while len(records) < total:
            records += [record for group in consumer.poll(500, 10_000).values() for record in group]
    return records
