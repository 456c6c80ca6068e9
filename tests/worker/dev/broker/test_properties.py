from spamweir_worker.dev.broker.properties import server_properties


def test_listeners_are_merged_by_name():
    overrides = {
        "listeners": "SSL://127.0.0.1:3",
        "advertised.listeners": "PLAINTEXT://127.0.0.1:4",
    }
    lines = server_properties(1, 2, overrides).splitlines()
    assert "listeners=PLAINTEXT://127.0.0.1:1,CONTROLLER://127.0.0.1:2,SSL://127.0.0.1:3" in lines
    assert "advertised.listeners=PLAINTEXT://127.0.0.1:4" in lines


def test_values_are_escaped_for_java():
    assert r"path=a\\b\u00e9" in server_properties(1, 2, {"path": "a\\bé"}).splitlines()
