"""The MultinomialNB, and the scores, explanations and verdicts that come from it."""
