"""Describes an exception that the target raised."""

import contextlib
import linecache
import tokenize
import traceback
from collections.abc import Iterator
from types import FrameType

import torch.fx

from ..runtime import disk
from ..runtime.channel import Json
from . import graphs, places

_MAX_FRAMES = 12
_MAX_MESSAGE = 8000


class TargetError(Exception):
    """The target failed. Any other exception is a fault of the worker."""

    def __init__(self, raised: BaseException, stage: str) -> None:
        self.raised, self.description = raised, describe(raised, stage)
        super().__init__(self.description["message"])


class Mistake(Exception):
    """A pipeline was given wrongly. The message names the file and the line, where there are any."""


class DefinitionError(Exception):
    """A user's file does not define what it has to. The message says how to mend that."""


@contextlib.contextmanager
def blame(stage: str) -> Iterator[None]:
    """Reports what the block raises as an error of the target, so it should hold little but calls to the target."""
    try:
        yield
    except TargetError:
        raise
    except (Exception, SystemExit) as error:
        if disk.is_full(error):
            raise
        raise TargetError(error, stage) from None


def causes(error: BaseException) -> list[BaseException]:
    chain = [error]
    # Dynamo keeps a backend's exception in an attribute, and cuts the chain.
    while isinstance(cause := error.__cause__ or getattr(error, "inner_exception", None), BaseException):
        if any(cause is seen for seen in chain):
            break
        chain.append(error := cause)
    return chain


def statement(frame: FrameType, line: int) -> str:
    """The logical line that holds `line`. Tokenizing from the top of the function spares parsing a large file."""
    first = min(frame.f_code.co_firstlineno, line)
    lines = linecache.getlines(frame.f_code.co_filename)[max(first, 1) - 1 :]
    text, end = "", (0, 0)
    with contextlib.suppress(tokenize.TokenError, SyntaxError):
        for token in tokenize.generate_tokens(iter(lines).__next__):
            if token.type == tokenize.NEWLINE:
                if first + token.start[0] > line:
                    return " ".join(text.split())
                text = ""
            elif token.type != tokenize.COMMENT and token.string.strip():
                text += token.string if token.start == end else " " + token.string
                end = token.end
    return linecache.getline(frame.f_code.co_filename, line).strip()


def _frames(error: BaseException) -> list[Json]:
    stack = [entry for entry in traceback.walk_tb(error.__traceback__) if not _is_ours(entry[0])]
    return [
        {
            "file": places.short_path(frame.f_code.co_filename),
            "line": line or 0,
            "function": frame.f_code.co_name,
            "owner": places.function_of(frame.f_code),
            "code": statement(frame, line or 0),
        }
        for frame, line in reversed(stack[-_MAX_FRAMES:])
    ]


def _is_ours(frame: FrameType) -> bool:
    return frame.f_code.co_filename.startswith(places.WORKER) or frame.f_code is blame.__code__


def node_in_importer(frame: FrameType) -> torch.fx.Node | None:
    """The `node` of a frame of TVM's importers."""
    node = frame.f_locals.get("node") if "relax/frontend/torch" in frame.f_code.co_filename else None
    return node if isinstance(node, torch.fx.Node) else None


def node_being_converted(error: BaseException) -> torch.fx.Node | None:
    """Read from the importer's loop over the graph, which is its outermost frame with a `node`."""
    node = next(filter(None, (node_in_importer(frame) for frame, _ in traceback.walk_tb(error.__traceback__))), None)
    return None if node is None or node.op in ("placeholder", "output") else node


def _lines(error: BaseException) -> list[places.Line]:
    """Where it was raised, innermost first."""
    lines = [(frame.f_code.co_filename, line or 0) for frame, line in traceback.walk_tb(error.__traceback__)]
    # Dynamo interprets the model's code, and keeps its stack itself.
    lines += [(frame.filename, frame.lineno or 0) for frame in getattr(error, "real_stack", None) or ()]
    if isinstance(error, SyntaxError) and error.filename:
        lines.append((error.filename, error.lineno or 0))
    return lines[::-1]


def _node_in_hand(error: BaseException) -> torch.fx.Node | None:
    """The node that a pass or an interpreter was at, or that a graph's own code was running."""
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        nodes = [frame.f_locals.get(name) for name in ("n", "node")]
        if isinstance(module := frame.f_locals.get("self"), torch.fx.GraphModule):
            assigned = linecache.getline(frame.f_code.co_filename, line).partition("=")[0].strip()
            nodes += [node for node in module.graph.nodes if node.name == assigned]
        for node in nodes:
            if isinstance(node, torch.fx.Node) and places.of_node(node):
                return node
    return None


def _place(error: BaseException, node: torch.fx.Node | None) -> Json | None:
    if node is None and (place := places.describe(_lines(error))):
        return place
    node = node or next(filter(None, map(_node_in_hand, causes(error))), None)
    return places.describe(places.of_node(node)) if node else None


def describe(error: BaseException, stage: str) -> Json:
    chain = causes(error)
    node = node_being_converted(error)
    first = error.msg if isinstance(error, SyntaxError) and error.msg else str(error)
    messages = [first, *(f"{type(cause).__name__}: {cause}" for cause in chain[1:])]
    return {
        "type": type(error).__name__,
        "message": "\nCaused by ".join(message[:_MAX_MESSAGE] for message in messages),
        "stage": stage,
        "frames": next(filter(None, map(_frames, reversed(chain))), []),
        "node": None if node is None else graphs.target_name(node),
        "place": _place(error, node),
        "traceback": "".join(traceback.format_exception(error)),
    }
