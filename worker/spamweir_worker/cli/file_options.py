"""The flags of the commands that read files."""

import sys
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from spamweir.errors import UserError
from spamweir_worker.terminal import note, progress

if TYPE_CHECKING:
    from spamweir.datasets import ReadOptions

_PANEL = "Reading files"

Files = Annotated[
    list[Path],
    typer.Argument(
        metavar="FILE...",
        help="CSV, Excel, JSON Lines, Parquet, mail, a folder, gzip, zip, or - for stdin.",
        readable=False,
    ),
]
TextColumn = Annotated[
    list[str] | None,
    typer.Option(
        help="The text's column, by name or number. Repeat it to read several together.",
        rich_help_panel=_PANEL,
    ),
]
LabelColumn = Annotated[
    str | None, typer.Option(help="The label's column, by name or number.", rich_help_panel=_PANEL)
]
SpamLabels = Annotated[
    list[str] | None,
    typer.Option(
        "--spam-label",
        help="A label that means spam; the others are ham. Repeatable.",
        rich_help_panel=_PANEL,
    ),
]
SkipLabels = Annotated[
    list[str] | None,
    typer.Option(
        "--skip-label", help="Leave out rows with this label. Repeatable.", rich_help_panel=_PANEL
    ),
]
Encoding = Annotated[
    str | None,
    typer.Option(help="Such as gbk or cp1252. By default it is detected.", rich_help_panel=_PANEL),
]
Format = Annotated[
    Literal["json", "text", "email"] | None,
    typer.Option(
        "--format",
        help="JSON Lines, one message a line, or raw mail. By default the file itself tells.",
        rich_help_panel=_PANEL,
    ),
]


def read_options(
    text_columns: list[str] | None,
    file_format: Literal["json", "text", "email"] | None,
    encoding: str | None,
    label_column: str | None = None,
    spam_labels: list[str] | None = None,
    skip_labels: list[str] | None = None,
) -> "ReadOptions":
    """The flags above as the readers take them, with notes going to standard error."""
    from spamweir.datasets import ReadOptions

    try:
        "a".encode(encoding or "utf-8")
    except (LookupError, ValueError):
        raise UserError(f"--encoding takes a name such as gbk, not {encoding!r}.") from None
    return ReadOptions(
        text_columns=text_columns or (),
        label_column=label_column,
        spam_labels=spam_labels or (),
        skip_labels=skip_labels or (),
        format=file_format,
        encoding=encoding,
        note=note,
    )


def require_safe_output(output: Path | None, inputs: list[Path]) -> None:
    """Refuse, before any long work, an output that cannot be written or would replace an input."""
    if output is None:
        return
    if not output.parent.is_dir():
        raise UserError(f"Cannot write {output}: there is no folder {output.parent}.")
    if output.is_dir():
        raise UserError(f"Cannot write {output}: it is a folder.")
    if output.exists() and any(path.exists() and output.samefile(path) for path in inputs):
        raise UserError(f"{output} is also an input, and would be overwritten.")


def reading_progress(inputs: list[Path]) -> AbstractContextManager[object]:
    """A moving bar while files are read, unless the user is typing them."""
    is_typed = Path("-") in inputs and sys.stdin.isatty()
    if is_typed:
        note("Reading standard input. End it with Ctrl-D.")
    return progress("Reading", total=None, shown=not is_typed)
