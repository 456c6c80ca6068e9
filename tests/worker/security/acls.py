"""The ACLs that the manual lists, and a deployment whose users have no others."""

import re
import uuid
from dataclasses import replace
from pathlib import Path

from tests.worker.deployment import Deployment
from tests.worker.security.secured import PASSWORD

MANUAL = Path(__file__).parents[3] / "docs" / "security.md"


def documented(heading):
    """(operation, kind, name) for each operation in the table under a heading."""
    section = MANUAL.read_text().split(f"### {heading}\n")[1].split("\n#")[0]
    rows = re.findall(r"^\| (\w+) \| `(\S+)` \| (.+) \|$", section, re.MULTILINE)
    assert rows
    return [(operation, kind, name) for kind, name, cell in rows for operation in cell.split(", ")]


class Guarded(Deployment):
    def __init__(self, secured, folder):
        super().__init__(secured.address, folder)
        self.secured = secured

    def own(self, acl):
        """An ACL on a default name, for this deployment's names."""
        operation, kind, name = acl
        cluster = self.cluster
        topics = {
            "messages": cluster.input_topic,
            "verdicts": cluster.output_topic,
            "feedback": cluster.feedback_topic,
        }
        return operation, kind, topics.get(name, name.replace("spamweir", cluster.group))

    def user(self, acls):
        name = f"u{uuid.uuid4().hex[:8]}"
        self.secured.add_user(name)
        self.secured.allow(name, [self.own(acl) for acl in acls])
        return name

    def cluster_of(self, user, **settings):
        login = {"sasl_mechanism": "SCRAM-SHA-512", "sasl_username": user}
        return replace(
            self.cluster,
            bootstrap_servers=self.secured.addresses["LOGIN"],
            connection=self.secured.connection("SASL_SSL", **(login | settings)),
        )

    def variables_of(self, user):
        return {
            "SPAMWEIR_BOOTSTRAP_SERVERS": self.secured.addresses["LOGIN"],
            "SPAMWEIR_SECURITY_PROTOCOL": "sasl_ssl",
            "SPAMWEIR_SSL_CAFILE": str(self.secured.folder / "ca.crt"),
            "SPAMWEIR_SASL_MECHANISM": "scram-sha-512",
            "SPAMWEIR_SASL_USERNAME": user,
            "SPAMWEIR_SASL_PASSWORD": PASSWORD,
        }
