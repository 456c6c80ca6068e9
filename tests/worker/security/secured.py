"""One real broker with a listener for each way to secure it, and Kafka's own authorizer."""

from datetime import UTC, datetime, timedelta

import trustme
from confluent_kafka import admin
from cryptography.hazmat.primitives import serialization

from spamweir_worker.config.connection import Connection
from spamweir_worker.config.settings import Cluster
from spamweir_worker.dev.broker import LocalBroker, free_port
from tests.worker.deployment import eventually

HOST = "127.0.0.1"
UNKNOWN_HOST = "kafka.invalid"
USER, ODD_USER = "weir", "cn=weir,ou=mail"
PASSWORD, KEY_PASSWORD = "correct-horse battery", "key-staple-horse"
LOGIN_MODULE = "org.apache.kafka.common.security.{}LoginModule required {};"

LISTENERS = {
    "TLS": "SSL",
    "MUTUAL": "SSL",
    "EXPIRED": "SSL",
    "MISNAMED": "SSL",
    "LOGIN": "SASL_SSL",
    "BARE": "SASL_PLAINTEXT",
    "ASTRAY": "PLAINTEXT",
}


def write_certificates(folder):
    """`NAME.pem` holds a key and its certificate. The client's are also written apart."""
    authority, stranger = trustme.CA(), trustme.CA()
    now = datetime.now(UTC)
    lapsed = {"not_before": now - timedelta(days=9), "not_after": now - timedelta(days=2)}
    client = authority.issue_cert("client.example", common_name=USER)
    for name, issued in {
        "broker": authority.issue_cert(HOST),
        "expired": authority.issue_cert(HOST, **lapsed),
        "misnamed": authority.issue_cert("other.example"),
        "client": client,
        "stranger": stranger.issue_cert("client.example"),
    }.items():
        certificate = issued.cert_chain_pems[0].bytes()
        (folder / f"{name}.pem").write_bytes(_pkcs8(issued) + certificate)
    authority.cert_pem.write_to_path(folder / "ca.crt")
    stranger.cert_pem.write_to_path(folder / "stranger-ca.crt")
    client.cert_chain_pems[0].write_to_path(folder / "client.crt")
    client.private_key_pem.write_to_path(folder / "client.key")
    locked = serialization.BestAvailableEncryption(KEY_PASSWORD.encode())
    (folder / "locked.key").write_bytes(_pkcs8(client, locked))


def _pkcs8(issued, encryption=None):
    return serialization.load_pem_private_key(issued.private_key_pem.bytes(), None).private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.PKCS8,
        encryption or serialization.NoEncryption(),
    )


class Secured(LocalBroker):
    """Whoever does not log in is a superuser, so tests set things up through `address`."""

    def __init__(self, folder):
        write_certificates(folder)
        self.folder = folder
        self.addresses = {name: f"{HOST}:{free_port()}" for name in LISTENERS}
        listeners = ",".join(f"{name}://{address}" for name, address in self.addresses.items())
        plain = LOGIN_MODULE.format("plain.Plain", f'user_{USER}="{PASSWORD}"')
        scram = LOGIN_MODULE.format("scram.Scram", "")
        properties = {
            "listeners": listeners,
            "advertised.listeners": listeners.replace(
                f"ASTRAY://{HOST}", f"ASTRAY://{UNKNOWN_HOST}"
            ),
            "listener.security.protocol.map": ",".join(map(":".join, LISTENERS.items())),
            "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "super.users": "User:ANONYMOUS",
            "num.network.threads": 1,
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": folder / "broker.pem",
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": folder / "ca.crt",
            "ssl.principal.mapping.rules": "RULE:^.*CN=([^,]*).*$/$1/",
            "listener.name.mutual.ssl.client.auth": "required",
            "listener.name.expired.ssl.keystore.location": folder / "expired.pem",
            "listener.name.misnamed.ssl.keystore.location": folder / "misnamed.pem",
            "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
            "listener.name.login.plain.sasl.jaas.config": plain,
            "listener.name.login.scram-sha-256.sasl.jaas.config": scram,
            "listener.name.login.scram-sha-512.sasl.jaas.config": scram,
            "listener.name.login.scram-sha-256.connections.max.reauth.ms": 3000,
            "listener.name.bare.sasl.enabled.mechanisms": "PLAIN",
            "listener.name.bare.plain.sasl.jaas.config": plain,
        }
        super().__init__(properties=properties)

    def __enter__(self):
        super().__enter__()
        self.addresses["PLAINTEXT"] = self.address
        self.admin = admin.AdminClient({"bootstrap.servers": self.address, "log_level": 0})
        for user in (USER, ODD_USER):
            self.add_user(user)
        return self

    def add_user(self, user, password=PASSWORD):
        for mechanism in (admin.ScramMechanism.SCRAM_SHA_256, admin.ScramMechanism.SCRAM_SHA_512):
            info = admin.ScramCredentialInfo(mechanism, 4096)
            change = admin.UserScramCredentialUpsertion(user, info, password.encode())
            self.admin.alter_user_scram_credentials([change])[user].result()
        describe = self.admin.describe_user_scram_credentials
        eventually(lambda: describe([user])[user].exception() is None)

    def allow(self, user, acls):
        """Each ACL is (operation, kind, name). A name that ends in `*` is a prefix."""
        bindings = [_binding(admin.AclBinding, user, *acl) for acl in acls]
        for created in self.admin.create_acls(bindings).values():
            created.result()
        last = _binding(admin.AclBindingFilter, user, *acls[-1])
        eventually(lambda: self.admin.describe_acls(last).result())

    def revoke(self, user, acl):
        (deleted,) = self.admin.delete_acls([_binding(admin.AclBindingFilter, user, *acl)]).values()
        assert deleted.result()

    def connection(self, protocol, **settings):
        """Settings that would work, except where overridden. Files are given by name."""
        usual = {"ssl_cafile": "ca.crt"} if "SSL" in protocol else {}
        if "SASL" in protocol:
            usual |= {"sasl_mechanism": "PLAIN", "sasl_username": USER, "sasl_password": PASSWORD}
        chosen = {
            name: str(self.folder / value) if value and name.endswith("file") else value
            for name, value in (usual | settings).items()
        }
        return Connection(protocol, **chosen)

    def cluster(self, listener, protocol, **settings):
        return Cluster(self.addresses[listener], connection=self.connection(protocol, **settings))


def _binding(make, user, operation, kind, name):
    constant = {"DescribeConfigs": "DESCRIBE_CONFIGS", "TransactionalId": "TRANSACTIONAL_ID"}
    return make(
        constant.get(kind, kind.upper()),
        name.removesuffix("*"),
        "PREFIXED" if name.endswith("*") else "LITERAL",
        f"User:{user}",
        "*",
        constant.get(operation, operation.upper()),
        "ALLOW",
    )
