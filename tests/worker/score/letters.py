"""Reads the dead-letter topic as the manual says to."""


def whole_dead_letters(deployment, at_least=0):
    """Each dead letter's value with its parts joined, by its offset and reason."""
    letters = {}
    for part in deployment.dead_letters(at_least):
        headers = dict(part.headers())
        key = int(headers["spamweir-offset"]), headers["spamweir-reason"].decode()
        letters[key] = letters.get(key, b"") + part.value()
    return letters
