"""What applications write and read: messages, reports and verdicts."""

import sys
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, get_args, get_origin

from msgspec import NODEFAULT, UNSET, Meta, Struct, UnsetType, defstruct, json, structs

from spamweir.model import verdicts
from spamweir.reports import ReportLabel

SCORE_DIGITS = 4

Scalar = str | int | float | bool | None
Id = Annotated[
    Scalar | list[Scalar] | dict[str, Scalar],
    Meta(description="The application's own name for the message."),
]
Text = Annotated[str, Meta(description="The message as its recipient would read it.")]
Rule = Annotated[
    str | UnsetType,
    Meta(description="What decided the verdict, if the score did not. Today always: operator."),
]


def message_type(text_fields: Sequence[str], id_field: str, *, lenient: bool) -> type[Struct]:
    """A message with its text and id at these dotted paths. See `attribute` for their names.

    A `lenient` one may lack its text, so that one of several fields is enough.
    """
    text: Any = str | None if lenient else Text
    kinds = dict.fromkeys(text_fields, text) | {id_field: Id}
    return _object_type("Message", kinds)


def attribute(name: str) -> str:
    """The attribute that holds a JSON field, whose own name may be anything."""
    return sys.intern(f"field_{name.encode().hex()}")  # Or `getattr` misses its cache.


def _object_type(title: str, kinds: Mapping[str, Any]) -> type[Struct]:
    members = {path: kind for path, kind in kinds.items() if "." not in path}
    for parent in dict.fromkeys(path.partition(".")[0] for path in kinds if "." in path):
        inside = {
            path.removeprefix(f"{parent}."): kind
            for path, kind in kinds.items()
            if path.startswith(f"{parent}.")
        }
        members[parent] = _object_type(f"{title}.{parent}", inside) | None
    return defstruct(
        title,
        [
            (attribute(name), kind, NODEFAULT if kind is Text else None)
            for name, kind in members.items()
        ],
        rename={attribute(name): name for name in members},
        gc=False,
    )


class Report(Struct, gc=False):
    """A user's word on one message."""

    text: Annotated[str, Meta(min_length=1, description="The message, exactly as it was sent.")]
    label: ReportLabel
    reporter: Annotated[
        str | int | None, Meta(description="Who reports. Without it, an unknown user.")
    ] = None


def _lenient(kind: Any) -> Any:
    """The same type with no constraints: any string for a choice of words, and None as well."""
    bare = get_args(kind)[0] if get_origin(kind) is Annotated else kind
    return (str if get_origin(bare) is Literal else bare) | None


LenientReport = defstruct(
    "LenientReport",
    [(field.name, _lenient(field.type), None) for field in structs.fields(Report)],
    gc=False,
)
"""A `Report` whose fields may be missing or invalid, so that its dead letter can say which."""


class _Scored(Struct, gc=False):
    id: Id
    verdict: verdicts.Verdict
    score: Annotated[float, Meta(ge=0, le=1, description="Near 1 is spam, near 0 is ham.")]


class RowVerdict(_Scored, gc=False):
    """What `spamweir classify` prints for a row of a file."""

    rule: Rule = UNSET


class Verdict(_Scored, gc=False):
    """What spamweir makes of one message."""

    model: Annotated[int, Meta(description="The position in the model topic that gave the score.")]
    partition: Annotated[int, Meta(description="The message's partition in the input topic.")]
    offset: Annotated[int, Meta(description="The message's offset there.")]
    reasons: Annotated[
        list[str] | UnsetType, Meta(description="With --explain, the words that point to spam.")
    ] = UNSET
    rule: Rule = UNSET


def json_schema(kind: type[Struct]) -> dict[str, Any]:
    _, definitions = json.schema_components([kind])
    schema: dict[str, Any] = definitions.pop(kind.__name__)
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return dialect | schema | ({"$defs": definitions} if definitions else {})
