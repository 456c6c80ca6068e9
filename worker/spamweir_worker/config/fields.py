"""How a setting is declared."""

from dataclasses import Field, field
from typing import Any


def setting(default: object, description: str, **option: object) -> Any:
    """A field that the command line turns into a flag. `option` goes to `typer.Option`."""
    return field(default=default, metadata={"help": description, **option})


def secret() -> Any:
    """A field set only by an environment variable, since any local user can read a command line."""
    return field(default=None, repr=False)


def is_secret(declared: Field[Any]) -> bool:
    return not declared.repr


def flag_name(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def variable_name(name: str) -> str:
    return f"SPAMWEIR_{name.upper()}"


def as_percentage(share: float) -> str:
    return f"{100 * share:g}%"
