"""Settings as flags, so that every command takes them in the same way."""

import inspect
import os
from collections.abc import Callable, Iterator
from dataclasses import Field, fields, is_dataclass
from functools import wraps
from typing import Annotated, Any, get_origin

import typer

from spamweir.errors import UserError
from spamweir_worker.config.fields import flag_name, is_secret, variable_name
from spamweir_worker.config.settings import Cluster


def with_settings(command: Callable[..., None]) -> Callable[..., None]:
    """Turn each parameter whose type is a dataclass of settings into one flag for each field."""
    parameters = inspect.signature(command).parameters.values()
    groups = {each.name: each.annotation for each in parameters if is_dataclass(each.annotation)}
    own = [each.replace(kind=each.KEYWORD_ONLY) for each in parameters if each.name not in groups]
    flags = [_flag(*found) for group in groups.values() for found in settings_in(group)]

    @wraps(command)
    def gather(**given: Any) -> None:
        built = {name: _build(group, given) for name, group in groups.items()}
        command(**built, **given)

    gather.__signature__ = inspect.Signature(own + flags)  # type: ignore[attr-defined]
    gather.__annotations__ = {each.name: each.annotation for each in own + flags}
    return gather


def require_named_topics(context: typer.Context, *names: str) -> None:
    """Raises UserError if another group would use one of the default group's topics unasked."""
    group = context.params["group"]
    sources = {name: context.get_parameter_source(name) for name in names}
    unnamed = [name for name, source in sources.items() if source and source.name == "DEFAULT"]
    if unnamed and group != Cluster.group:
        flags = " and ".join(map(flag_name, unnamed))
        topics = " and ".join(context.params[name] for name in unnamed)
        raise UserError(
            f"With --group {group}, give {flags} too. Otherwise it would share {topics} with "
            "other groups, and mix their messages with its own."
        )


def settings_in(group: Any) -> Iterator[tuple[Any, Field[Any]]]:
    """Every flag of a group and of the groups inside it, with the group that it belongs to."""
    for field in fields(group):
        if is_dataclass(field.type):
            yield from settings_in(field.type)
        elif not is_secret(field):
            yield group, field


def _flag(group: Any, field: Field[Any]) -> inspect.Parameter:
    option = typer.Option(
        flag_name(field.name),
        envvar=variable_name(field.name),
        show_envvar=False,
        rich_help_panel=group.__doc__,
        **field.metadata,
    )
    kind = list[str] if _repeats(field) else field.type
    return inspect.Parameter(
        field.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=field.default,
        annotation=Annotated[kind, option],
    )


def _build(group: Any, given: dict[str, Any]) -> Any:
    """Make the group, taking its values out of `given`."""

    def value(field: Field[Any]) -> Any:
        if is_dataclass(field.type):
            return _build(field.type, given)
        if is_secret(field):
            return os.environ.get(variable_name(field.name)) or None
        taken = given.pop(field.name)
        return tuple(taken or ()) if _repeats(field) else taken

    return group(**{field.name: value(field) for field in fields(group)})


def _repeats(field: Field[Any]) -> bool:
    return get_origin(field.type) is tuple
