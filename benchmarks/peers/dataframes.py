"""`train FILE MODEL` and `classify FILE MODEL` with pandas and scikit-learn."""

import sys

import joblib
import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.naive_bayes import MultinomialNB

VECTORIZER = HashingVectorizer(n_features=2**18, alternate_sign=False, norm=None, dtype=np.float32)


def read(file: str, columns: list[str]) -> pd.DataFrame:
    if file.endswith(".csv"):
        return pd.read_csv(file, usecols=columns, keep_default_na=False, engine="pyarrow")
    return pd.read_json(file, lines=True, engine="pyarrow")[columns]


def train(file: str, model: str) -> None:
    rows = read(file, ["text", "label"])
    matrix = VECTORIZER.transform(rows["text"].tolist())
    joblib.dump(MultinomialNB(alpha=0.1).fit(matrix, rows["label"] == "spam"), model)


def classify(file: str, model: str) -> None:
    rows = read(file, ["id", "text"])
    scores = joblib.load(model).predict_proba(VECTORIZER.transform(rows["text"].tolist()))[:, 1]
    verdicts = np.select([scores > 0.8, scores < 0.4], ["spam", "ham"], "unsure")
    table = pd.DataFrame({"id": rows["id"], "verdict": verdicts, "score": scores})
    table.to_json(sys.stdout, orient="records", lines=True, double_precision=4)


if __name__ == "__main__":
    {"train": train, "classify": classify}[sys.argv[1]](*sys.argv[2:])
