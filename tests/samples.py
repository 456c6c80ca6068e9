"""Model-written messages and arbitrary text, for tests of the model that need no corpus."""

from itertools import product
from pathlib import Path

import numpy as np
from hypothesis import strategies as st

from spamweir.features.batches import TextBatch
from spamweir.features.vectorizer import VECTORIZER
from spamweir.model.naive_bayes import SparseMultinomialNB
from spamweir.model.weighting import error_weights

# Written by released versions, from model-written messages. Never write them again.
STORED = Path(__file__).with_name("stored")

SPAM = [
    " ".join(parts)
    for parts in product(
        ["WINNER! Claim your free prize", "Urgent: cheap loans approved", "恭喜中奖 免费领取大奖"],
        ["call 09061701461 now", "visit www.bonus.example today", "加微信立即提现"],
        ["to collect your cash reward", "before this offer expires", "名额有限先到先得"],
    )
]
HAM = [
    " ".join(parts)
    for parts in product(
        ["Hi mum, the train is late again", "thanks for dinner last night", "今天下班有点晚"],
        ["so I will be home at 7", "shall we meet at the library", "我们在门口见面吧"],
        ["see you soon", "and bring the blue folder", "记得带上雨伞"],
    )
]

# Arbitrary text seldom holds a disguise, so half of the examples are made of their ingredients.
_INGREDIENTS = [*"fre FRE  .*-303免费\n\u200b\u0301…ﬃеि😀\ud800\0", "free ", "claim prize "]
_INGREDIENTS += [*"\u202e\u202c\u3164", "**", "<b>", "f. r. ", "pri ze "]
ANY_TEXT = st.text(st.characters(exclude_categories=())) | st.lists(
    st.sampled_from(_INGREDIENTS), max_size=60
).map("".join)


def teach(model, texts, is_spam, weights=None):
    """By default at their error weights, which are returned."""
    rows = VECTORIZER.transform(texts)
    if weights is None:
        weights = error_weights(model, TextBatch.of(texts), rows, is_spam)
    model.partial_fit(rows, is_spam, sample_weight=weights)
    return weights


def trained_model():
    texts = [text for pair in zip(SPAM, HAM, strict=True) for text in pair]
    model = SparseMultinomialNB.empty()
    teach(model, texts, np.arange(len(texts)) % 2 == 0)
    return model
