"""Bounds on the learner's memory, its work, and what it keeps of unreported messages."""

from spamweir.reports import DAY

MAX_LESSON_BYTES = 45_000_000
EVICT_TO = 0.9  # of the caps: eviction sorts every lesson, so it makes room for many at once
MAX_VOTES = 128  # of one lesson
RECENT = 2000  # reports that are searched for variants, and messages that samples are drawn from
REMEMBERED_REPORTS = 20_000  # repeats and retractions, which leave no vote; and reporters
GUARD_SIZE = 1000  # lessons of each label and origin in the guard set
RESCORE_AFTER = 0.02  # the guard set is scored anew when this share of the model has changed

SAMPLE_SIZE = 20  # unreported messages are stored only as sums of this many
SAMPLE_CHARACTERS = 4000  # of each message
SAMPLE_LIFETIME = 30 * DAY
MAX_SAMPLES = 1000
MAX_SAMPLE_BYTES = 16_000_000
