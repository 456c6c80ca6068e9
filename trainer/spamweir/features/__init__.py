"""From folded text to hashed features: the tokeniser and the HashingVectorizer."""
