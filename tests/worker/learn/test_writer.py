from unittest.mock import Mock

from spamweir_worker.config.settings import Settings
from spamweir_worker.learn.loop import open_writer


def test_at_least_once_the_learner_looks_up_no_topics_for_its_writer(deployment):
    admin = Mock()
    with open_writer(Settings(deployment.cluster, guarantee="at-least-once"), admin):
        assert admin.mock_calls == []
