import pytest

from spamweir.datasets import ReadOptions, read_corpus, read_messages


@pytest.fixture(scope="session")
def save(tmp_path_factory):
    def save(content, name="rows.csv"):
        path = tmp_path_factory.mktemp("corpus") / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def fill(tmp_path):
    """Writes files, given by their paths, into a folder, and returns it."""

    def fill(files, name="corpus"):
        for path, content in files.items():
            (path := tmp_path / name / path).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return fill


@pytest.fixture(scope="session")
def rows(save):
    """The (text, is spam) pairs in a file with this content."""

    def rows(content, name="rows.csv", **options):
        corpus = read_corpus([save(content, name)], ReadOptions(**options))
        return list(zip(corpus.texts, corpus.is_spam.tolist(), strict=True))

    return rows


@pytest.fixture(scope="session")
def messages(save):
    """The (text, id) pairs in a file with this content."""

    def messages(content, name="rows.csv", **options):
        messages, ids = read_messages(save(content, name), ReadOptions(**options))
        return list(zip(messages.texts, ids, strict=True))

    return messages
