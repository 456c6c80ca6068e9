"""Finds the entries that hold a text, so that they can be erased by their keys alone."""

from collections.abc import Collection, Mapping

import numpy as np

from spamweir.features.vectorizer import VECTORIZER, Buckets
from spamweir.feedback.counterweight import MAX_BUCKETS
from spamweir.feedback.limits import SAMPLE_CHARACTERS
from spamweir.messages import Message
from spamweir.store.lessons import Entry, TrafficSample, lesson_key, lessons_in, storable


def lesson_keys(entries: Mapping[bytes, Entry], messages: Collection[Message]) -> set[bytes]:
    """The keys that lessons of these messages have or would have, ignoring outer white space."""
    kept = [storable(message) for message in messages]  # A seed's key is of this part.
    texts = {message.text.strip() for message in kept}
    showing = (key for key, lesson in lessons_in(entries).items() if lesson.text.strip() in texts)
    return {*map(lesson_key, messages), *map(lesson_key, kept), *showing}


def sample_keys(entries: Mapping[bytes, Entry], messages: Collection[Message]) -> set[bytes]:
    """The keys of the traffic samples that have every feature of one of these messages."""
    texts = {storable(message).text[:SAMPLE_CHARACTERS] for message in messages}
    features = [VECTORIZER.transform([text]).indices for text in texts]
    return {
        key
        for key, entry in entries.items()
        if isinstance(entry, TrafficSample) and any(_has_all(entry, each) for each in features)
    }


def _has_all(sample: TrafficSample, features: Buckets) -> bool:
    buckets = np.frombuffer(sample.buckets, "<u4")
    if len(buckets) == MAX_BUCKETS:  # The sample lost its highest buckets.
        features = features[features <= buckets[-1]]
    return bool(np.isin(features, buckets).all())
