"""Quix Streams with a classifier in batches.

A dataframe's `apply` sees one message at a time, which makes scikit-learn many times slower. So
this peer scores in a batching sink, and writes through the application's own transaction.
"""

import gc
import sys
from pathlib import Path

from quixstreams import Application
from quixstreams.sinks import BatchingSink, SinkBatch

from benchmarks.peers import librdkafka
from benchmarks.peers.classifiers import Classifier, decode, load, verdict


class VerdictSink(BatchingSink):
    def __init__(self, app: Application, topic: str, classify: Classifier) -> None:
        super().__init__()
        self.produce = app._producer.produce
        self.topic = topic
        self.classify = classify

    def write(self, batch: SinkBatch) -> None:
        messages = [decode(item.value) for item in batch]
        scores = self.classify([message.text for message in messages])
        for item, message, score in zip(batch, messages, scores, strict=True):
            value = verdict(message, score, batch.partition, item.offset)
            self.produce(self.topic, value, item.key, partition=batch.partition)


def main(address: str, source: str, sink: str, model: str) -> None:
    app = Application(
        address,
        consumer_group=sink,
        auto_offset_reset="earliest",
        processing_guarantee="exactly-once",
        commit_every=librdkafka.BATCH,
        commit_interval=1,
        consumer_extra_config=librdkafka.CONSUMER,
        producer_extra_config=librdkafka.PRODUCER,
        state_dir=Path(model).parent / "quix",
        loglevel="WARNING",
    )
    messages = app.dataframe(app.topic(source, value_deserializer="bytes"))
    messages.sink(VerdictSink(app, sink, load(Path(model))))
    gc.freeze()
    app.run()


if __name__ == "__main__":
    main(*sys.argv[1:])
