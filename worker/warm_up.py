"""Compiles every kernel that the worker calls, or loads it from Numba's cache.

Compiling inside a transaction would outlast its timeout. The image runs this as it is built.
"""

from dataclasses import replace

from trainer.explaining import top_reasons

from trainer.ledger import Ledger
from trainer.policy import Policy
from trainer.reports import Report
from worker.kafka.batches import NO_CODEC, Batch
from worker.kafka.packing import pack
from worker.kafka.records import Records
from worker.kafka.unpacking import SLICE_BYTES, unpack

TEXTS = [f"warm up {number}" for number in range(50)]


def warm_up() -> None:
    _warm_records()
    _warm_model()


def _warm_records() -> None:
    records = Records.of([bytes(SLICE_BYTES)], headers={"name": "value"})
    records = replace(records, headers=records.headers + records.headers.without("name"))
    (packed,) = pack(records, 1, SLICE_BYTES)
    list(unpack("", [Batch(0, 0, 0, 0, 1, 0, False, NO_CODEC, 1, packed.body)]))


def _warm_model() -> None:
    policy = Policy({})
    policy.take([Report(text, "ham", operator=True, seed=True) for text in TEXTS[:20]])
    policy.take([Report("spam", "spam", operator=True), Report("more spam", "spam", "user")])
    policy.offer(TEXTS[20:])
    policy.settle(0)
    scorer = Ledger(policy.drain()).model.scorer()
    scorer.score(TEXTS)
    top_reasons(scorer, TEXTS)


if __name__ == "__main__":
    warm_up()
