"""How to talk to a cluster: TLS, SASL, compression, timeouts and the client's other settings."""

import ssl
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from spamweir.errors import UserError
from spamweir_worker.config.fields import flag_name, is_secret, secret, setting, variable_name

# A fetch may wait for a second, and kafka-python gives a batch up after two minutes.
MIN_REQUEST_MS, MAX_REQUEST_MS = 2000, 100_000


@dataclass(frozen=True)
class Connection:
    """The connection"""

    security_protocol: Literal["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"] = setting(
        "PLAINTEXT",
        "PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL.",
        case_sensitive=False,
        metavar="NAME",
    )
    sasl_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] | None = setting(
        None, "PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512.", case_sensitive=False, metavar="NAME"
    )
    sasl_username: str | None = setting(None, "Who to log in as.")
    sasl_password: str | None = secret()
    sasl_password_file: str | None = setting(
        None, "Holds the password. Or set SPAMWEIR_SASL_PASSWORD.", metavar="FILE"
    )
    ssl_cafile: str | None = setting(
        None, "Authorities to trust (PEM), in place of the system's.", metavar="FILE"
    )
    ssl_certfile: str | None = setting(None, "Client certificate (PEM).", metavar="FILE")
    ssl_keyfile: str | None = setting(
        None, "Its key (PEM), unless that is in the same file.", metavar="FILE"
    )
    ssl_key_password: str | None = secret()
    ssl_key_password_file: str | None = setting(
        None, "Holds the key's password. Or set SPAMWEIR_SSL_KEY_PASSWORD.", metavar="FILE"
    )
    ssl_check_hostname: Literal["true", "false"] = setting(
        "true", "The broker's certificate must name its host.", case_sensitive=False, metavar="BOOL"
    )
    compression_type: Literal["auto", "none", "gzip", "snappy", "lz4", "zstd"] = setting(
        "auto",
        "How to compress what is written: auto, none, gzip, snappy, lz4 or zstd.",
        case_sensitive=False,
        metavar="NAME",
    )
    request_timeout_ms: int = setting(10_000, "How long to wait for an answer.", metavar="MS")
    client_setting: tuple[str, ...] = setting(
        (), "Another setting of kafka-python. Repeatable.", metavar="NAME=VALUE"
    )

    def __post_init__(self) -> None:
        if not MIN_REQUEST_MS <= self.request_timeout_ms <= MAX_REQUEST_MS:
            raise UserError(f"--request-timeout-ms takes {MIN_REQUEST_MS} to {MAX_REQUEST_MS}.")
        self._refuse_unused("sasl_", self.uses_sasl, "SASL_SSL or SASL_PLAINTEXT")
        self._refuse_unused("ssl_", self.uses_tls, "SSL or SASL_SSL")
        self.client_config()  # So that a mistake shows now, and not at the first connection.

    @property
    def uses_sasl(self) -> bool:
        return self.security_protocol.startswith("SASL")

    @property
    def uses_tls(self) -> bool:
        return self.security_protocol.endswith("SSL")

    @cached_property
    def request_seconds(self) -> float:
        """How long to wait for an answer. As elsewhere, a --client-setting has the last word."""
        return int(self._passed_through().get("request_timeout_ms", self.request_timeout_ms)) / 1000

    @property
    def timeout_scale(self) -> float:
        """The factor for other timeouts, which would otherwise cut a longer request short."""
        return max(1, self.request_seconds * 1000 / Connection.request_timeout_ms)

    def client_config(self) -> dict[str, Any]:
        """Settings for kafka-python. Each call reads the files again, so they can be rotated."""
        config: dict[str, Any] = {"security_protocol": self.security_protocol}
        if self.uses_sasl:
            config |= self._login()
        if self.uses_tls:
            config["ssl_context"] = self._tls_context()
        return config | self._passed_through()

    def _passed_through(self) -> dict[str, Any]:
        if not self.client_setting:
            return {}
        from spamweir_worker.config.client_settings import parse_client_setting  # Slow to import.

        return dict(map(parse_client_setting, self.client_setting))

    def _refuse_unused(self, prefix: str, is_used: bool, protocols: str) -> None:
        for each in fields(self):
            is_given = getattr(self, each.name) not in (each.default, "")
            if each.name.startswith(prefix) and is_given and not is_used:
                name = variable_name(each.name) if is_secret(each) else flag_name(each.name)
                raise UserError(
                    f"{name} is set, but {self.security_protocol} would not use it: "
                    f"set --security-protocol to {protocols}."
                )

    def _login(self) -> dict[str, str]:
        needs = f"--security-protocol {self.security_protocol} needs"
        if not self.sasl_mechanism:
            raise UserError(f"{needs} --sasl-mechanism: PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512.")
        if not (username := self.sasl_username):
            raise UserError(f"{needs} --sasl-username.")
        if not (password := _password("sasl", self.sasl_password, self.sasl_password_file)):
            raise UserError(f"{needs} a password: SPAMWEIR_SASL_PASSWORD or --sasl-password-file.")
        if self.sasl_mechanism != "PLAIN":  # RFC 5802 asks for this, and the client forgets it.
            username = username.replace("=", "=3D").replace(",", "=2C")
        return {
            "sasl_mechanism": self.sasl_mechanism,
            "sasl_plain_username": username,
            "sasl_plain_password": password,
        }

    def _tls_context(self) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname = self.ssl_check_hostname != "false"
        context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN  # As in a Java trust store.
        if not self.ssl_cafile:
            context.load_default_certs()
        elif b"CERTIFICATE-----" not in _read("--ssl-cafile", self.ssl_cafile):
            raise UserError("--ssl-cafile holds no PEM certificate: convert DER, JKS or PKCS #12.")
        else:
            try:
                context.load_verify_locations(self.ssl_cafile)
            except ssl.SSLError:
                raise UserError("--ssl-cafile holds a damaged certificate.") from None

        password = _password("ssl_key", self.ssl_key_password, self.ssl_key_password_file)
        if self.ssl_certfile:
            _load_identity(context, self.ssl_certfile, self.ssl_keyfile or None, password)
        elif self.ssl_keyfile or password:
            raise UserError("A key or its password is set, but no --ssl-certfile to go with it.")
        return context


def _load_identity(
    context: ssl.SSLContext, certfile: str, keyfile: str | None, password: str | None
) -> None:
    certificate = _read("--ssl-certfile", certfile)
    key = _read("--ssl-keyfile", keyfile) if keyfile else certificate
    if b"CERTIFICATE-----" not in certificate:
        raise UserError("--ssl-certfile holds no PEM certificate: convert DER, JKS or PKCS #12.")
    if b"PRIVATE KEY-----" not in key:
        raise UserError("The client certificate needs its key, as PEM, in --ssl-keyfile.")
    is_encrypted = b"ENCRYPTED" in key
    if is_encrypted and not password:
        raise UserError(
            "The client's key is encrypted: "
            "set SPAMWEIR_SSL_KEY_PASSWORD or --ssl-key-password-file."
        )
    try:
        context.load_cert_chain(certfile, keyfile, password or "")  # None would prompt for one.
    except (ssl.SSLError, ValueError) as error:
        reason = getattr(error, "reason", None)
        if reason in ("KEY_VALUES_MISMATCH", "KEY_TYPE_MISMATCH", "NO_CERTIFICATE_ASSIGNED"):
            raise UserError("The client's key does not belong to --ssl-certfile.") from None
        if is_encrypted:
            raise UserError("The password does not open the client's key.") from None
        raise UserError(f"Cannot use the client certificate and its key: {error}") from None


def _password(kind: str, value: str | None, file: str | None) -> str | None:
    flag = flag_name(f"{kind}_password_file")
    if value and file:
        raise UserError(f"Give {variable_name(f'{kind}_password')} or {flag}, not both.")
    if file:
        try:
            value = _read(flag, file).decode("utf-8-sig")
        except UnicodeError:
            raise UserError(f"{flag} is not UTF-8 text.") from None
        if not value.strip():
            raise UserError(f"{flag} is empty.")
    return value and value.rstrip("\r\n")


def _read(flag: str, file: str) -> bytes:
    try:
        return Path(file).read_bytes()
    except OSError as error:  # No path in the message: it may be the secret, put there by mistake.
        raise UserError(f"Cannot read the file of {flag}: {error.strerror}.") from None
