"""The peers' classifiers, trained into files, and the verdicts that they give."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

import joblib
import msgspec
import numpy as np

Classifier = Callable[[list[str]], list[float]]

# The default pattern takes a whole Chinese clause for one word, which makes no filter at all.
CHINESE = re.compile("[\u4e00-\u9fff]")
CHINESE_TOKENS = r"[\u4e00-\u9fff]|[a-z0-9]+"


class Message(msgspec.Struct, gc=False):
    text: str
    id: str | None = None


class Verdict(msgspec.Struct, gc=False):
    id: str | None
    verdict: str
    score: float
    model: int
    partition: int
    offset: int


decode = msgspec.json.Decoder(Message).decode
encode = msgspec.json.Encoder().encode


def verdict(message: Message, score: float, partition: int, offset: int) -> bytes:
    label = "spam" if score > 0.8 else "ham" if score < 0.4 else "unsure"
    return encode(Verdict(message.id, label, score, 0, partition, offset))


def train_sklearn(texts: Sequence[str], is_spam: Sequence[bool], path: Path) -> None:
    from sklearn.feature_extraction.text import HashingVectorizer
    from sklearn.naive_bayes import MultinomialNB

    vectorizer = HashingVectorizer(n_features=2**18, alternate_sign=False, norm=None)
    if 2 * sum(bool(CHINESE.search(text)) for text in texts) > len(texts):
        vectorizer.set_params(token_pattern=CHINESE_TOKENS)
    model = MultinomialNB(alpha=0.1).fit(vectorizer.transform(texts), is_spam)
    # In this order, predict_proba does not copy the whole table on every call.
    model.feature_log_prob_ = np.asfortranarray(model.feature_log_prob_)
    joblib.dump((vectorizer, model), path)


def train_fasttext(texts: Sequence[str], is_spam: Sequence[bool], path: Path) -> None:
    import fasttext

    lines = path.with_suffix(".txt")
    rows = zip(texts, is_spam, strict=True)
    lines.write_text("".join(f"__label__{spam:d} {_line(text)}\n" for text, spam in rows), "utf-8")
    # With ten threads or fewer, fastText leaves part of its matrix uninitialised.
    fasttext.train_supervised(str(lines), dim=10, thread=12, verbose=0).save_model(str(path))


def load(path: Path) -> Classifier:
    """The classifier in a `.sklearn` or `.fasttext` file."""
    if path.suffix == ".sklearn":
        vectorizer, model = joblib.load(path)
        return lambda texts: (
            model.predict_proba(vectorizer.transform(texts))[:, 1].round(4).tolist()
        )

    import fasttext

    predict = fasttext.load_model(str(path)).predict

    def classify(texts: list[str]) -> list[float]:
        labels, chances = predict([_line(text) for text in texts])
        chance = np.concatenate(chances).astype(float)
        is_spam = [label == "__label__1" for (label,) in labels]
        return list(np.where(is_spam, chance, 1 - chance).round(4).tolist())

    return classify


def _line(text: str) -> str:
    return text.lower().replace("\n", " ")
