"""Why no broker could be reached, and whether waiting can help."""

import re
import socket
import ssl
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from kafka.errors import (
    IllegalSaslStateError,
    KafkaError,
    KafkaTimeoutError,
    MetadataEmptyBrokerList,
    RequestTimedOutError,
    SaslAuthenticationFailedError,
)
from kafka.protocol.parser import KafkaProtocol
from kafka.protocol.sasl import SaslHandshakeRequest

from spamweir_worker.kafka.failures import FatalError, RetriableError
from spamweir_worker.kafka.private_api.network import Address, NoBrokerError

PROBE_SECONDS = 3

REFUSAL = re.compile(r"ALERT_(\w*CERTIFICATE\w*|UNKNOWN_CA|HANDSHAKE_FAILURE|ACCESS_DENIED)")

# OpenSSL's X509_V_ERR_* codes.
NOT_YET_VALID, EXPIRED, WRONG_HOST, WRONG_IP = 9, 10, 62, 64


def diagnose(failure: NoBrokerError, config: Mapping[str, Any]) -> KafkaError:
    """A FatalError if any broker's answer proves a setting wrong, or else a RetriableError."""
    silent = []
    for address, cause in sorted(failure.causes.items()):
        where = "{}:{}".format(*address)
        if failure.advertised:
            where += ", the address in its advertised.listeners,"
        try:
            _check_settings(address, cause, config)
        except FatalError as error:
            return FatalError(f"Kafka at {where} {error.args[0]}")
        except (OSError, UnicodeError) as error:
            silent.append(f"{where} {_describe_failure(error)}")
        else:
            silent.append(f"{where} {_describe_failure(cause)}")
    return RetriableError(f"Kafka at {'; '.join(silent)}")


def _check_settings(address: Address, cause: Exception, config: Mapping[str, Any]) -> None:
    """Raises FatalError for a setting that the broker's answers prove wrong."""
    protocol, mechanism = config["security_protocol"], config.get("sasl_mechanism")
    if isinstance(cause, SaslAuthenticationFailedError):
        raise FatalError(f"refused the user name or the password ({mechanism})")
    if isinstance(cause, KafkaTimeoutError | RequestTimedOutError) or config.get("proxy_url"):
        return

    # A broker hangs up on the wrong protocol just as it does when it stops, so ask it again.
    context = config.get("ssl_context")
    try:
        mechanisms = _mechanisms(address, context)
    except (ssl.SSLError, ConnectionResetError, BrokenPipeError) as error:
        if isinstance(error, ssl.SSLError):
            _check_certificates(error, address)
        _check_other_transport(address, protocol, uses_tls=context is not None)
        raise
    if bool(mechanisms) != bool(mechanism):
        raise _mismatch(protocol, uses_tls=context is not None, mechanisms=mechanisms)
    if mechanism and mechanism not in mechanisms:
        raise FatalError(f"does not offer {mechanism}: set --sasl-mechanism to {_or(mechanisms)}")


def _check_certificates(error: ssl.SSLError, address: Address) -> None:
    if isinstance(error, ssl.SSLCertVerificationError):
        if error.verify_code == EXPIRED:
            raise FatalError("has an expired certificate")
        if error.verify_code == NOT_YET_VALID:
            raise FatalError("has a certificate that is not valid yet: check the clocks")
        if error.verify_code in (WRONG_HOST, WRONG_IP):
            raise FatalError(f"has a certificate that is not for the host name {address[0]}")
        raise FatalError(
            f"has a certificate that is not trusted ({error.verify_message}): "
            "give its authority's certificate with --ssl-cafile"
        )
    if alert := _refusal(error):
        raise FatalError(
            f"refused the TLS handshake ({alert}): it may need "
            "a client certificate that is in date and that it trusts (--ssl-certfile)"
        )


def _check_other_transport(address: Address, protocol: str, *, uses_tls: bool) -> None:
    other = None
    if not uses_tls:
        other = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        other.check_hostname, other.verify_mode = False, ssl.CERT_NONE  # Nothing secret is sent.
    try:
        mechanisms = _mechanisms(address, other)
    except OSError as error:
        if _refusal(error):
            raise FatalError(
                f"speaks TLS, not {protocol}: set --security-protocol to SSL or SASL_SSL"
            ) from None
    else:
        raise _mismatch(protocol, uses_tls=not uses_tls, mechanisms=mechanisms)


def _refusal(error: OSError) -> str | None:
    """The TLS alert, if it is one that turns a client away. A broker that stops sends others."""
    alert = REFUSAL.search(getattr(error, "reason", None) or "")
    return alert[1].lower() if alert else None


def _mismatch(protocol: str, *, uses_tls: bool, mechanisms: list[str]) -> FatalError:
    spoken = ("SASL_" if mechanisms else "") + ("SSL" if uses_tls else "PLAINTEXT")
    offered = f" with {_or(mechanisms)}" if mechanisms else ""
    return FatalError(
        f"speaks {spoken}{offered}, not {protocol}: check the port and --security-protocol"
    )


def _mechanisms(address: Address, context: ssl.SSLContext | None) -> list[str]:
    """A listener's SASL mechanisms, if any. Raises OSError unless it answers as Kafka does."""
    protocol = KafkaProtocol(client_id="spamweir", receive_message_max_bytes=1 << 16)
    protocol.send_request(SaslHandshakeRequest(mechanism="", version=1))
    host = address[0].rstrip(".")
    plain = socket.create_connection(address, PROBE_SECONDS)
    with context.wrap_socket(plain, server_hostname=host) if context else plain as peer:
        with suppress(OSError):  # The broker's reason for hanging up can still be read.
            peer.sendall(protocol.send_bytes())
        with suppress(KafkaError):
            while received := peer.recv(4096):
                for _, answer in protocol.receive_bytes(received):
                    has_sasl = answer.error_code != IllegalSaslStateError.errno
                    return sorted(answer.mechanisms) if has_sasl else []
    raise ConnectionResetError


def _describe_failure(error: Exception) -> str:
    match error:
        case socket.gaierror() | UnicodeError():  # The latter is for a name such as "a..b".
            return "has a host name that does not resolve"
        case ConnectionRefusedError():
            return "refuses connections: it is down, or the address is wrong"
        case TimeoutError() | KafkaTimeoutError() | RequestTimedOutError():
            return "does not answer"
        case MetadataEmptyBrokerList():
            return "has no broker that is ready"
        case ssl.SSLError() | ConnectionError():
            return "hangs up, or does not answer as Kafka does"
        case OSError():
            return f"cannot be reached: {error.strerror}"
    return f"broke off the connection ({type(error).__name__})"


def _or(names: list[str]) -> str:
    return " or ".join(names)
