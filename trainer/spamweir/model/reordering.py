"""Which way to read a text that holds a direction override.

Clients draw such a text in different orders, and a sender may write for any of them. So the order
counts in which the model knows most of it. Lessons are counted in Unicode's own.
"""

import numpy as np

from spamweir.features.buffers import thread_buffers
from spamweir.features.tokens import extract_features
from spamweir.model.table import ScoringTable, known_total
from spamweir.text.direction import Places, Reach, display_order
from spamweir.text.glyphs import GLYPH_TABLE, Codes


def likeliest_order(table: ScoringTable, codes: Codes) -> Places:
    buffers, least = thread_buffers()[0], known_total(table)

    def known_features(order: Places) -> int:
        slots = extract_features(GLYPH_TABLE, codes[order], buffers)
        buckets = buffers["buckets"][: slots.measures]
        return int(np.count_nonzero(table["totals"][buckets] > least))

    return max((display_order(codes, reach) for reach in Reach), key=known_features)
