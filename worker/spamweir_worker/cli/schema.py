"""`spamweir schema`."""

import json
from typing import Annotated, Literal

import typer
from msgspec import Struct

from spamweir_worker.config.settings import Input
from spamweir_worker.formats.schemas import Report, Verdict, json_schema, message_type


def schema(name: Annotated[Literal["message", "report", "verdict"], typer.Argument()]) -> None:
    """Print the JSON Schema of a message, a report or a verdict."""
    message = message_type(Input.text_field, Input.id_field, lenient=False)
    kinds: dict[str, type[Struct]] = {"message": message, "report": Report, "verdict": Verdict}
    print(json.dumps(json_schema(kinds[name]), indent=2))
