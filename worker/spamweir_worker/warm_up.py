"""Compiles every kernel that is ever called, or loads it from Numba's cache.

Compiling inside a transaction would outlast its timeout. The image runs this as it is built.
"""

from dataclasses import replace

from spamweir.features import migration
from spamweir.feedback import Policy
from spamweir.messages import Message, Messages
from spamweir.model.explaining import explain, top_reasons
from spamweir.reports import Report
from spamweir.text.direction import OVERRIDE
from spamweir.text.glyphs import without_padding
from spamweir.training import train
from spamweir_worker.config.settings import Input
from spamweir_worker.formats.registry import decoder_for
from spamweir_worker.kafka.codec.batches import Batch
from spamweir_worker.kafka.codec.compression import NO_CODEC
from spamweir_worker.kafka.codec.packing import pack
from spamweir_worker.kafka.codec.records import Records
from spamweir_worker.kafka.codec.unpacking import SLICE_BYTES, unpack

MESSAGES = Messages([f"warm up {number}" for number in range(50)])


def warm_up() -> None:
    _warm_records()
    _warm_model()
    without_padding(OVERRIDE)
    migration.warm_up()
    decoder_for(Input()).decode_reports(Records.of([b"{}"]))


def _warm_records() -> None:
    records = Records.of([bytes(SLICE_BYTES)], headers={"name": "value"})
    records = replace(records, headers=records.headers + records.headers.without("name"))
    (packed,) = pack(records, 1, SLICE_BYTES)
    list(unpack("", [Batch(0, 0, 0, 0, 1, 0, False, NO_CODEC, 1, packed.body)]))


def _warm_model() -> None:
    store = train(MESSAGES, [True, False] * (len(MESSAGES) // 2)).store
    policy = Policy(store)
    policy.take([Report(Message("spam"), "spam", operator=True)], now=0)
    policy.take([Report(Message("more spam"), "spam", "user")], now=0)
    scorer = store.model.scorer()
    assert scorer.trained, "an untrained model skips the kernels that explain"
    top_reasons(scorer, MESSAGES)
    explain(scorer, Message(OVERRIDE + MESSAGES[0].text))


if __name__ == "__main__":
    warm_up()
