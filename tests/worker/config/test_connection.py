"""The connection settings as the operator gives them. No broker is needed."""

import socket
import subprocess
from contextlib import suppress

import pytest
import typer
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from spamweir.errors import UserError
from spamweir_worker.cli.options import with_settings
from spamweir_worker.config.client_settings import DEFAULTS, allowed, parse_client_setting
from spamweir_worker.config.settings import Cluster
from tests.worker.deployment import SPAMWEIR
from tests.worker.security.secured import KEY_PASSWORD, write_certificates

SECRET = "hunter2-hunter2"
PASSWORD = {"SPAMWEIR_SASL_PASSWORD": SECRET}
KEY = {"SPAMWEIR_SSL_KEY_PASSWORD": SECRET}
SASL = "--security-protocol sasl_ssl --sasl-mechanism Scram-Sha-512 --sasl-username weir"
TLS = "--security-protocol ssl"
CERTIFIED = f"{TLS} --ssl-certfile client.crt"


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    write_certificates(folder)
    (folder / "password").write_text(f"{SECRET}\n")
    (folder / "key-password").write_text(f"{KEY_PASSWORD}\n")
    (folder / "empty").write_text("\n")
    (folder / "binary").write_bytes(b"\xfe\xed\xfe\xed")
    (folder / "cut.crt").write_bytes((folder / "ca.crt").read_bytes()[:200])
    return folder


@pytest.fixture
def invoke(files, monkeypatch):
    monkeypatch.chdir(files)
    app = typer.Typer()

    @app.command()
    @with_settings
    def command(cluster: Cluster):
        built.append(cluster)

    def run(flags, env=None):
        result = CliRunner().invoke(app, flags, env=env, catch_exceptions=False)
        return built.pop() if built else result.output

    built = []
    return run


def test_variables_do_what_flags_do(invoke):
    variables = {
        "SPAMWEIR_SECURITY_PROTOCOL": "SASL_SSL",
        "SPAMWEIR_SASL_MECHANISM": "scram-sha-512",
        "SPAMWEIR_SASL_USERNAME": "weir",
        "SPAMWEIR_SSL_CHECK_HOSTNAME": "False",
        "SPAMWEIR_CLIENT_SETTING": "client.rack=a session_timeout_ms=30000",
    }
    more = "--client-setting client.rack=a --client-setting session_timeout_ms=30000"
    cluster = invoke(f"{SASL} --ssl-check-hostname false {more}", PASSWORD)

    assert cluster == invoke("", variables | PASSWORD)
    config = cluster.connection.client_config()
    assert not config.pop("ssl_context").check_hostname
    assert config == {
        "security_protocol": "SASL_SSL",
        "sasl_mechanism": "SCRAM-SHA-512",
        "sasl_plain_username": "weir",
        "sasl_plain_password": SECRET,
        "client_rack": "a",
        "session_timeout_ms": 30000,
    }


@pytest.mark.parametrize(
    "flags", ["--request-timeout-ms 30000", "--client-setting request.timeout.ms=30000"]
)
def test_the_request_timeout_can_be_given_in_either_way(invoke, flags):
    assert invoke(flags).connection.request_seconds == 30


def test_empty_variables_are_unset(invoke):
    names = ("SECURITY_PROTOCOL", "SASL_MECHANISM", "SASL_PASSWORD", "SSL_CAFILE", "CLIENT_SETTING")

    assert invoke("", {f"SPAMWEIR_{name}": "" for name in names}) == Cluster()


@pytest.mark.parametrize("saved", ["{}", "{}\n", "{}\r\n", "\ufeff{}\r\n"])
def test_a_password_file_is_read_as_saved_and_again_when_rotated(invoke, tmp_path, saved):
    path = tmp_path / "password"
    path.write_text("old")
    connection = invoke(f"{SASL} --sasl-password-file {path}").connection
    path.write_bytes(saved.format(" pässword ").encode())

    assert connection.client_config()["sasl_plain_password"] == " pässword "


def test_a_key_is_unlocked_from_a_file(invoke):
    cluster = invoke(f"{CERTIFIED} --ssl-keyfile locked.key --ssl-key-password-file key-password")

    assert cluster.connection.client_config()["ssl_context"].check_hostname


def test_secrets_have_no_flag_and_do_not_show(invoke):
    secrets = PASSWORD | {"SPAMWEIR_SSL_KEY_PASSWORD": KEY_PASSWORD}
    shown = repr(invoke(f"{SASL} --ssl-certfile client.crt --ssl-keyfile locked.key", secrets))
    shown += invoke("--help", secrets)
    for flag in ("--sasl-password ", "--sasl-password=", "--ssl-key-password="):
        refusal = invoke(f"{SASL} {flag}{SECRET}")
        assert "No such option" in refusal
        shown += refusal

    assert "SPAMWEIR_SASL_PASSWORD" in shown
    assert SECRET not in shown
    assert KEY_PASSWORD not in shown


@pytest.mark.parametrize(
    ("flags", "env", "cause"),
    [
        ("", PASSWORD, "SPAMWEIR_SASL_PASSWORD is set, but PLAINTEXT would not use it"),
        ("--ssl-cafile ca.crt", {}, "--ssl-cafile is set, but PLAINTEXT"),
        (f"{TLS} --sasl-username weir", {}, "--sasl-username is set, but SSL"),
        (f"{SASL} --security-protocol SASL_PLAINTEXT --ssl-cafile ca.crt", PASSWORD, "cafile is"),
        ("--security-protocol SASL_SSL", PASSWORD, "needs --sasl-mechanism"),
        ("--security-protocol SASL_SSL --sasl-mechanism PLAIN", PASSWORD, "needs --sasl-username"),
        (SASL, {}, "needs a password"),
        (f"{SASL} --sasl-password-file password", PASSWORD, "not both"),
        (f"{SASL} --sasl-password-file {SECRET}", {}, "--sasl-password-file: No such file"),
        (f"{SASL} --sasl-password-file empty", {}, "is empty"),
        (f"{SASL} --sasl-password-file binary", {}, "not UTF-8"),
        (f"{TLS} --ssl-cafile .", {}, "--ssl-cafile: Is a directory"),
        (f"{TLS} --ssl-cafile binary", {}, "no PEM certificate"),
        (f"{TLS} --ssl-cafile cut.crt", {}, "damaged"),
        (f"{TLS} --ssl-keyfile client.key", {}, "no --ssl-certfile"),
        (f"{TLS} --ssl-certfile client.key --ssl-keyfile client.crt", {}, "no PEM certificate"),
        (f"{TLS} --ssl-certfile cut.crt --ssl-keyfile client.key", {}, "Cannot use"),
        (CERTIFIED, {}, "needs its key"),
        (f"{CERTIFIED} --ssl-keyfile stranger.pem", {}, "does not belong"),
        (f"{CERTIFIED} --ssl-keyfile locked.key", {}, "is encrypted"),
        (f"{CERTIFIED} --ssl-keyfile locked.key", KEY, "does not open"),
        (f"--client-setting {SECRET}", {}, "takes NAME=VALUE"),
        (f"--client-setting sasl_plain_password={SECRET}", {}, "never from a flag"),
        (f"--client-setting sasl.jaas.config={SECRET}", {}, "never from a flag"),
        (f"--client-setting proxy.url=socks5://weir:{SECRET}@proxy.invalid", {}, "holds a login"),
        (f"--client-setting session.timeout.ms={SECRET}", {}, "whole number"),
        (f"--client-setting sesion.timeout.ms={SECRET}", {}, "Is it session_timeout_ms?"),
        ("--client-setting proxy.url=proxy.invalid", {}, "takes socks5://host:port"),
        ("--client-setting ACKS=1", {}, "break the guarantee"),
        ("--client-setting isolation.level=read_uncommitted", {}, "break the guarantee"),
        ("--client-setting enable-auto-commit=true", {}, "break the guarantee"),
        ("--request-timeout-ms 60", {}, "takes 2000 to 100000"),
        ("--client-setting linger.ms=5", {}, "do nothing"),
        ("--client-setting compression.type=gzip", {}, "use --compression-type"),
        ("--client-setting ssl.ca.location=ca.crt", {}, "--ssl-*"),
    ],
)
def test_a_mistake_gets_one_line_without_the_secret(invoke, flags, env, cause):
    with pytest.raises(UserError) as caught:
        invoke(flags, env)

    assert cause in str(caught.value)
    assert "\n" not in str(caught.value)
    assert SECRET not in str(caught.value)


@given(st.sampled_from(sorted(DEFAULTS)) | st.text(), st.integers().map(str) | st.text())
def test_whatever_passes_is_allowed_and_typed_like_its_default(name, value):
    with suppress(UserError):
        name, value = parse_client_setting(f"{name}={value}")
        assert name in allowed()
        assert type(value) is (str if DEFAULTS[name] is None else type(DEFAULTS[name]))


def test_a_command_ends_with_one_line_when_the_broker_is_down():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{held.getsockname()[1]}"
        command = [*SPAMWEIR, "report", "spam", "hello", "--bootstrap-servers", address]
        done = subprocess.run(command, capture_output=True, text=True, check=False)

    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith(f"spamweir: Kafka at {address} refuses connections")
    assert done.stderr.count("\n") == 1
