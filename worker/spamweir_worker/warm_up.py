"""Compiles every kernel that is ever called, or loads it from Numba's cache.

Compiling inside a transaction would outlast its timeout. The image runs this as it is built.
"""

from dataclasses import replace

from spamweir.features.batches import featurise
from spamweir.feedback import Policy
from spamweir.mail import mail_text
from spamweir.model.explaining import explain, top_reasons
from spamweir.model.weighting import Weigher
from spamweir.reports import Report
from spamweir.store.lesson_store import Ledger
from spamweir.training import train
from spamweir_worker.formats.decoding import decode_reports
from spamweir_worker.kafka.codec.batches import NO_CODEC, Batch
from spamweir_worker.kafka.codec.packing import pack
from spamweir_worker.kafka.codec.records import Records
from spamweir_worker.kafka.codec.unpacking import SLICE_BYTES, unpack

TEXTS = [f"warm up {number}" for number in range(50)]


def warm_up() -> None:
    _warm_records()
    _warm_model()
    decode_reports(Records.of([b"{}"]))
    mail_text(b"Content-Type: text/html\n\n<p>warm up")


def _warm_records() -> None:
    records = Records.of([bytes(SLICE_BYTES)], headers={"name": "value"})
    records = replace(records, headers=records.headers + records.headers.without("name"))
    (packed,) = pack(records, 1, SLICE_BYTES)
    list(unpack("", [Batch(0, 0, 0, 0, 1, 0, False, NO_CODEC, 1, packed.body)]))


def _warm_model() -> None:
    entries = train(TEXTS, [True, False] * (len(TEXTS) // 2)).entries
    policy = Policy(entries)
    policy.take([Report("spam", "spam", operator=True), Report("ham", "ham", operator=True)])
    policy.take([Report("more ham", "spam", "user")])
    policy.offer(TEXTS)
    policy.settle(0)
    Weigher().add_counts(featurise(TEXTS).summed([1] * len(TEXTS)))
    scorer = Ledger(entries.items()).model.scorer()
    assert scorer.trained, "an untrained model skips the kernels that explain"
    top_reasons(scorer, TEXTS)
    explain(scorer, TEXTS[0])


if __name__ == "__main__":
    warm_up()
