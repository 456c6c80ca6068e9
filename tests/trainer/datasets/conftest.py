import pytest

from spamweir.datasets import Reading, read_corpus, read_messages


@pytest.fixture(scope="session")
def save(tmp_path_factory):
    def save(content, name="rows.csv"):
        path = tmp_path_factory.mktemp("corpus") / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture(scope="session")
def rows(save):
    """The (text, is spam) pairs in a file with this content."""

    def rows(content, name="rows.csv", **reading):
        corpus = read_corpus([save(content, name)], Reading(**reading))
        return list(zip(corpus.texts, corpus.is_spam.tolist(), strict=True))

    return rows


@pytest.fixture(scope="session")
def messages(save):
    """The (text, id) pairs in a file with this content."""

    def messages(content, name="rows.csv", **reading):
        return list(zip(*read_messages(save(content, name), Reading(**reading)), strict=True))

    return messages
