"""Compiles every kernel that is ever called, or loads it from Numba's cache.

Compiling inside a transaction would outlast its timeout. The image runs this as it is built.
"""

from dataclasses import replace

from trainer.explaining import explain, top_reasons
from trainer.features import featurise
from trainer.ledger import Ledger
from trainer.mail import mail_text
from trainer.policy import Policy
from trainer.reports import Report
from trainer.training import train
from trainer.weighing import Weigher
from worker.decoding import decode_reports
from worker.kafka.batches import NO_CODEC, Batch
from worker.kafka.packing import pack
from worker.kafka.records import Records
from worker.kafka.unpacking import SLICE_BYTES, unpack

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
