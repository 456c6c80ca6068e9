from tests.worker.faults.load import Load
from tests.worker.faults.storm import Storm


def weather(deployment, storm, faults):
    with Load(deployment, rate=2000) as load:
        for fault in faults:
            fault()
    load.audit(exactly_once=storm.exactly_once)
    storm.start()
    deployment.scores_agreed_by_all()


def test_exactly_one_answer_through_crashes_and_freezes(deployment, broker, proxy):
    storm = Storm(deployment, [broker], proxy, "exactly-once")
    faults = [storm.kill_scorer, storm.kill_learner, storm.freeze_scorer, storm.freeze_learner]
    weather(deployment, storm, [storm.join_or_leave, *faults, storm.join_or_leave])


def test_exactly_one_answer_through_cuts_and_a_restart(deployment, broker, proxy):
    storm = Storm(deployment, [broker], proxy, "exactly-once")
    weather(deployment, storm, [*[storm.cut_commit] * 4, storm.isolate, storm.restart_broker])


def test_at_least_once_misses_nothing(deployment, broker, proxy):
    storm = Storm(deployment, [broker], proxy, "at-least-once")
    weather(deployment, storm, [*[storm.cut_commit] * 3, storm.kill_learner])
