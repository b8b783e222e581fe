"""The arguments of one call, kept as one tuple so that they can be moved, observed and flattened as a whole."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch.utils import _pytree as pytree

from ..check.errors import DefinitionError

Args = tuple[Any, ...]


class Keywords(dict[str, Any]):
    """As the last of the arguments, it stands for keyword arguments."""


pytree.register_pytree_node(
    Keywords,
    lambda keywords: (list(keywords.values()), list(keywords)),
    lambda values, names: Keywords(zip(names, values, strict=True)),
)


def split(args: Args) -> tuple[Args, dict[str, Any]]:
    """The positional and the keyword arguments."""
    return (args[:-1], dict(args[-1])) if args and isinstance(args[-1], Keywords) else (args, {})


def apply(function: Callable[..., Any], args: Args) -> Any:
    positional, keywords = split(args)
    return function(*positional, **keywords)


def _is_pair(given: Args, forward: inspect.Signature) -> bool:
    """`(args, kwargs)` looks just like two nested arguments. Only the signature can tell."""
    if (
        len(given) != 2
        or isinstance(given[1], Keywords)
        or not isinstance(given[0], tuple | list)
        or not isinstance(given[1], Mapping)
    ):
        return False
    try:
        forward.bind(*given[0], **given[1])
    except TypeError:
        return False
    return True


def read(given: object, name: str, forward: inspect.Signature) -> Args:
    """`given` is what the user's function `name` returned."""
    if isinstance(given, torch.Tensor):
        return (given,)
    if isinstance(given, Mapping):
        return (Keywords(given),)
    if not isinstance(given, tuple | list):
        raise DefinitionError(
            f"{name}() must return a tuple of arguments or a dict of keyword arguments, not {type(given).__name__}"
        )
    return (*given[0], Keywords(given[1])) if _is_pair(tuple(given), forward) else tuple(given)
