"""A model from before direction, markup and Chinese were folded still means what it did."""

from itertools import product
from random import Random

import numpy as np
import pytest

from spamweir import load
from spamweir.features.migration import refolded
from spamweir.features.vectorizer import VECTORIZER
from spamweir.store.lesson_store import LessonStore
from spamweir.store.lessons import Lesson, TrafficSample, lesson_key
from spamweir.store.model_files import read_entries
from tests.samples import HAM, SPAM, STORED

# It learned from `RULES`, from reports of `BAD` with numbers added, and from `GOOD` as traffic.
# All are model-written.
UNFOLDED = STORED / "version-1.unfolded.model"
GOOD_PARTS = (
    ["媽媽說", "對不起", "謝謝你", "聽說", "剛剛開完會", "還沒學會"],
    ["我們這個週末見", "電腦壞了請過來", "車來得很慢", "飯已經買來了", "給你發個訊息"],
    ["還是老樣子", "記得帶傘", "現在沒時間", "這點錢夠嗎", "請等我電話"],
)
BAD_PARTS = (
    ["恭喜您", "尊敬的會員", "緊急通知", "限時優惠"],
    ["這個週末免費領獎", "我們給您發紅包", "貸款當天到賬", "買來就賺錢"],
    ["請點擊連結", "現在來電話", "還有時間註冊"],
)
GOOD, BAD = (["，".join(each) for each in product(*parts)] for parts in (GOOD_PARTS, BAD_PARTS))
Random(0).shuffle(GOOD)
RULES = {
    "\u202eezirp eerf\u202c": "spam",
    "fr||ee|| 🇨🇦🇸🇭": "spam",
    "s. e. e\u3164you": "ham",
    "電腦又壞了": "ham",
}


@pytest.mark.parametrize("path", [STORED / "version-1.model", UNFOLDED], ids=lambda path: path.name)
def test_every_stored_entry_keeps_its_key_and_counts(path):
    entries = read_entries(path)
    lessons = {key: it for key, it in entries.items() if isinstance(it, Lesson)}
    samples = [it for it in entries.values() if isinstance(it, TrafficSample)]
    weight = sum(it.weight for it in lessons.values()) + sum(s.weight * s.messages for s in samples)

    assert samples
    assert all(key == lesson_key(lesson.message) for key, lesson in lessons.items())
    assert LessonStore(entries.items()).model.class_count_.sum() == weight


def test_the_operators_rules_still_go_by_the_text_as_it_was_typed():
    results = load(UNFOLDED).classify([*RULES, "free prize", "电脑又坏了"])
    assert [it.verdict for it in results if it.rule] == list(RULES.values())


def test_stored_traffic_in_traditional_script_still_speaks_for_good_messages():
    spam_filter = load(UNFOLDED)
    assert spam_filter.predict_proba(GOOD)[:, 1].max() < 0.5
    assert np.median(spam_filter.predict_proba(BAD)[:, 1]) > 0.9


def test_a_migrated_sample_is_undone_exactly():
    entries = read_entries(UNFOLDED)
    store = LessonStore(entries.items())
    store.apply((key, None) for key in entries)
    assert not store.model.feature_count_.any()


@pytest.mark.parametrize("texts", [HAM + SPAM, GOOD, []])
def test_a_sum_of_todays_features_stays_as_it_is(texts):
    buckets, tallies = np.unique(VECTORIZER.transform(texts).indices, return_counts=True)
    assert all(map(np.array_equal, refolded(buckets, tallies), (buckets, tallies)))
