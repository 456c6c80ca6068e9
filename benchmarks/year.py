"""A year as deployed, in which the counterweight expires many times over.

No corpus lasts a year, so the stream is spliced from halves of its rows. The model comes to know
those halves, so the stream itself is not counted. Half of the rows are kept out of it as probes,
which are scored every few days and are never learned, reported or sampled.
"""

from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benchmarks.rig.inputs import read_rows, splice
from benchmarks.streams import AS_DEPLOYED, LABELLED
from spamweir.evaluation.simulation import simulate
from spamweir.feedback import Policy
from spamweir.messages import Messages
from spamweir.model.scoring import Scorer
from spamweir.reports import DAY
from spamweir.store.lesson_store import LessonStore

MONTHS = 12
MONTH = 365 * DAY // MONTHS
ROWS_A_MONTH = 2000
PROBES_A_MONTH = 4


def by_month(path: Path, seed: int, rows_a_month: int = ROWS_A_MONTH) -> NDArray[np.float64]:
    """For each month, the mean shares of good probes blocked and of spam probes delivered."""
    rows = read_rows(path)
    rows = [rows[at] for at in np.random.RandomState(seed).permutation(len(rows))]
    seeds, material, probes = rows[:LABELLED], rows[LABELLED::2], rows[LABELLED + 1 :: 2]
    probe_texts = [row.text for row in probes]
    probe_is_spam = np.array([row.label == "spam" for row in probes])

    step = rows_a_month // PROBES_A_MONTH
    traffic = islice(splice(material), step * PROBES_A_MONTH * MONTHS)
    texts, labels = zip(*chain(((row.text, row.label) for row in seeds), traffic), strict=True)
    reporting = replace(AS_DEPLOYED, seed=seed, interval=MONTH // (step * PROBES_A_MONTH))
    policy = Policy(LessonStore())
    stream = simulate(Messages(list(texts)), [it == "spam" for it in labels], reporting, policy)

    shares = []
    for scored in islice(stream, LABELLED + step - 1, None, step):
        is_blocked = Scorer(policy.store.model.table).score(probe_texts) > scored.spam_threshold
        shares.append((is_blocked[~probe_is_spam].mean(), 1 - is_blocked[probe_is_spam].mean()))
    return np.reshape(shares, (MONTHS, PROBES_A_MONTH, 2)).mean(axis=1)
