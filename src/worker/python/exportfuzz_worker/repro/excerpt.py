"""Prints functions of the worker, with all of the worker that they use, as code that needs no worker."""

import ast
import inspect
import types
from collections.abc import Mapping
from typing import Any

_PACKAGE = __name__.partition(".")[0]


def _is_ours(value: Any) -> bool:
    return str(getattr(value, "__module__", None) or getattr(value, "__name__", "")).startswith(_PACKAGE)


def _spread(name: str | None, value: ast.expr) -> list[ast.keyword]:
    """Turns `**{"a": 1}` into `a=1`."""
    if name is not None or not isinstance(value, ast.Dict):
        return [ast.keyword(name, value)]
    pairs = zip(value.keys, value.values, strict=True)
    return [each for key, item in pairs for each in _spread(ast.literal_eval(key) if key else None, item)]


def _text(node: ast.AST) -> str:
    return ast.unparse(ast.fix_missing_locations(node))


class Excerpt(ast.NodeTransformer):
    """It leaves out what does not affect a run: annotations, docstrings, decorators and other devices' branches."""

    def __init__(self, device: str) -> None:
        self.imports: set[str] = set()
        self.definitions: dict[Any, str] = {}
        self._device = device
        self._scope: dict[str, Any] = {}
        self._bound: Mapping[str, str] = {}

    def _read(self, value: Any, bound: Mapping[str, str]) -> Any:
        outer = self._scope, self._bound
        self._scope, self._bound = vars(inspect.getmodule(value)), bound
        definition = self.visit(ast.parse(inspect.getsource(value)).body[0])
        self._scope, self._bound = outer
        return definition

    def define(self, value: Any) -> str:
        """Adds a function or a class to the definitions, and returns its name."""
        if (value := inspect.unwrap(value)) not in self.definitions:
            # It may refer to itself.
            self.definitions[value] = ""
            self.definitions[value] = _text(self._read(value, {}))
        return str(value.__name__)

    def inline(self, function: Any, given: str, result: str, spelled: Mapping[str, str]) -> list[str]:
        """The statements of `result = function(given, ...)`. `spelled` has the text for the other parameters."""
        function = inspect.unwrap(function)
        first, *rest = inspect.signature(function).parameters
        body = self._read(function, {name: spelled[name] for name in rest} | {first: given}).body
        lines = list(map(_text, body))
        # An expression is evaluated only once.
        if given != first and "\n".join(lines).count(given) > 1:
            return [f"{first} = {given}", *self.inline(function, first, result, spelled)]
        # A branch that was taken may have returned.
        end = next(i for i, statement in enumerate(body) if isinstance(statement, ast.Return))
        lines, value = lines[:end], lines[end].removeprefix("return ")
        if lines and lines[-1].startswith(f"{value} = "):
            value = lines.pop().partition(" = ")[2]
        return lines if value == result else [*lines, f"{result} = {value}"]

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.returns, node.decorator_list = None, []
        return self.generic_visit(node)

    def visit_arg(self, node: ast.arg) -> ast.AST:
        return ast.arg(node.arg)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        assert node.value is not None
        return ast.Assign([node.target], self.visit(node.value))

    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        # A script's interpreter is new, so it has nothing to reset.
        is_idle = isinstance(node.value, ast.Constant) or ast.unparse(node) == "torch.compiler.reset()"
        return None if is_idle else self.generic_visit(node)

    def visit_Import(self, node: ast.Import | ast.ImportFrom) -> None:
        self.imports.add(ast.unparse(node))

    visit_ImportFrom = visit_Import

    def visit_If(self, node: ast.If) -> Any:
        if {each.id for each in ast.walk(node.test) if isinstance(each, ast.Name)} != {"device"}:
            return self.generic_visit(node)
        taken = eval(ast.unparse(node.test), {"device": self._device})
        return [self.visit(statement) for statement in (node.body if taken else node.orelse)]

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        owner = self._scope.get(node.value.id) if isinstance(node.value, ast.Name) else None
        if isinstance(owner, types.ModuleType) and _is_ours(owner):
            return ast.Name(self.define(getattr(owner, node.attr)))
        return self.generic_visit(node)

    def visit_Name(self, node: ast.Name) -> ast.AST:
        if node.id in self._bound:
            return ast.parse(self._bound[node.id], mode="eval").body
        value = self._scope.get(node.id)
        if not isinstance(value, types.ModuleType):
            if _is_ours(value):
                self.define(value)
            elif isinstance(value, type):
                self.imports.add(f"from {value.__module__} import {node.id}")
        elif node.id != "torch" and not _is_ours(value):
            self.imports.add(f"import {value.__name__}" + f" as {node.id}" * (value.__name__ != node.id))
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if self._bound.get("kwargs") == "{}":
            node.args = [arg for arg in node.args if ast.unparse(arg) != "kwargs"]
        node.keywords = [each for each in node.keywords if self._bound.get(ast.unparse(each.value)) != "None"]
        self.generic_visit(node)
        node.keywords = [each for keyword in node.keywords for each in _spread(keyword.arg, keyword.value)]
        return node
