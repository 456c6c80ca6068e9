"""Other online filters. Each yields a message's score, where 0.5 is even odds, then learns it."""

import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from river import feature_extraction, linear_model, optim
from scipy.special import expit
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.linear_model import SGDClassifier
from vowpalwabbit import Workspace

from spamweir.datasets import Corpus
from spamweir.evaluation.candidates import textbook_recipes
from spamweir.model.verdicts import NO_OPINION

Online = Callable[[Corpus], Iterator[float]]

# Without splitting ideographs, no word-based filter would stand a chance on Chinese.
IDEOGRAPHS = "\u3400-\u9fff"
TOKEN = re.compile(rf"[{IDEOGRAPHS}]|[^\W{IDEOGRAPHS}]+|\S")
BOGOFILTER_EVEN = 0.52  # its score for a message of unknown words


def tokens(text: str) -> list[str]:
    return TOKEN.findall(text.lower())


def vowpal_wabbit(corpus: Corpus) -> Iterator[float]:
    model = Workspace("--loss_function logistic --link logistic --ngram 2 -l 1 -b 20 --quiet")
    for text, is_spam in zip(corpus.texts, corpus.is_spam, strict=True):
        features = "| " + " ".join(tokens(text)).replace(":", "COLON").replace("|", "BAR")
        yield model.predict(features)
        model.learn(f"{1 if is_spam else -1} {features}")
    model.finish()


def river_logistic(corpus: Corpus) -> Iterator[float]:
    words = feature_extraction.BagOfWords(tokenizer=tokens, ngram_range=(1, 2), strip_accents=False)
    model = linear_model.LogisticRegression(optim.AdaGrad(0.1))
    for text, is_spam in zip(corpus.texts, corpus.is_spam.tolist(), strict=True):
        row: dict[Any, int] = dict.fromkeys(words.transform_one(text), 1)
        yield model.predict_proba_one(row)[True]
        model.learn_one(row, is_spam)


def scikit_learn(corpus: Corpus, **settings: object) -> Iterator[float]:
    vectorizer = HashingVectorizer(
        tokenizer=tokens, token_pattern=None, ngram_range=(1, 2), binary=True, n_features=2**18
    )
    model = SGDClassifier(**settings)
    rows = vectorizer.transform(corpus.texts)
    for number, (row, is_spam) in enumerate(zip(rows, corpus.is_spam, strict=True)):
        yield expit(model.decision_function(row)[0]) if number else NO_OPINION
        model.partial_fit(row, [is_spam], [False, True])


def bogofilter(corpus: Corpus) -> Iterator[float]:
    with tempfile.TemporaryDirectory() as folder:
        command = ["bogofilter", "-C", "-d", folder, "--charset-default=utf-8"]
        for number, (text, is_spam) in enumerate(zip(corpus.texts, corpus.is_spam, strict=True)):
            run = partial(subprocess.run, input=f"\n{text}\n".encode(), capture_output=True)
            score = float(run([*command, "-TT"]).stdout) if number else BOGOFILTER_EVEN
            yield score - BOGOFILTER_EVEN + NO_OPINION
            run([*command, "-s" if is_spam else "-n"], check=True)


def plain_naive_bayes(corpus: Corpus) -> Iterator[float]:
    return (row.score for row in textbook_recipes()[0].online(corpus))


def peers() -> dict[str, Online]:
    found: dict[str, Online] = {"bogofilter": bogofilter} if shutil.which("bogofilter") else {}
    return found | {
        "Plain naive Bayes": plain_naive_bayes,
        "Vowpal Wabbit": vowpal_wabbit,
        "River, AdaGrad logistic": river_logistic,
        "scikit-learn, SGD logistic": partial(
            scikit_learn, loss="log_loss", learning_rate="constant", eta0=2, penalty=None
        ),
        "scikit-learn, passive-aggressive": partial(
            scikit_learn, loss="hinge", learning_rate="pa1", eta0=1, penalty=None
        ),
    }
