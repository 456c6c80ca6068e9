"""Five stratified folds over `FILE` with pandas and scikit-learn, as `evaluate` does by default."""

import json
import sys

from sklearn.metrics import confusion_matrix, roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.naive_bayes import MultinomialNB

from benchmarks.peers.dataframes import VECTORIZER, read


def evaluate(file: str) -> None:
    rows = read(file, ["text", "label"])
    # Hashing learns nothing, so the texts are vectorised once for all folds.
    matrix = VECTORIZER.transform(rows["text"].tolist())
    is_spam = (rows["label"] == "spam").to_numpy()
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    classifier = MultinomialNB(alpha=0.1)
    scores = cross_val_predict(classifier, matrix, is_spam, cv=folds, method="predict_proba")[:, 1]
    confusion = confusion_matrix(is_spam, scores > 0.5).tolist()
    area = roc_auc_score(is_spam, scores)
    print(json.dumps({"counted": len(scores), "auc": area, "confusion": confusion}))


if __name__ == "__main__":
    evaluate(sys.argv[1])
