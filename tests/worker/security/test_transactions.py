import pytest
from kafka.errors import KafkaError
from kafka.protocol.producer import EndTxnRequest

from spamweir.errors import UserError
from spamweir_worker.config.settings import Cluster
from spamweir_worker.dev.broker import LocalBroker
from spamweir_worker.kafka.clients import batch_producer, init_transactions
from spamweir_worker.kafka.failures import as_user_errors, describe, raise_if_fatal
from spamweir_worker.kafka.writer import Writer


@pytest.mark.kafka
def test_a_cluster_too_small_for_its_transaction_log_is_named_and_waited_for():
    with (
        LocalBroker(properties={"transaction.state.log.replication.factor": 3}) as broker,
        pytest.raises(KafkaError) as caught,
    ):
        Writer(Cluster(broker.address), "spamweir.learner", max_block_ms=1000)

    raise_if_fatal(caught.value)
    assert "transaction.state.log.replication.factor" in describe(caught.value)
    assert "--guarantee at-least-once" in describe(caught.value)


def test_a_broker_that_lists_no_transactions_points_to_at_least_once(secured):
    producer = batch_producer(Cluster(secured.address), transactional_id="spamweir.learner")
    # Apache Kafka always lists them, so strike one from what it has said.
    del producer._sender._client._manager.broker_version_data.api_versions[EndTxnRequest.API_KEY]

    with pytest.raises(UserError, match=r"no transactions.*at-least-once"), as_user_errors():
        init_transactions(producer, "spamweir.*")
    producer.close()


def test_a_timeout_above_the_brokers_limit_is_final(secured):
    cluster = secured.cluster("TLS", "SSL", client_setting=("transaction.timeout.ms=999999999",))

    with pytest.raises(KafkaError) as caught:
        Writer(cluster, "spamweir.learner")
    with pytest.raises(UserError, match=r"--client-setting transaction\.timeout\.ms"):
        raise_if_fatal(caught.value)
