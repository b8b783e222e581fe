"""Prints functions of the worker, with all of the worker that they use, as a script that needs no worker."""

import ast
import inspect
import types
from typing import Any

_PACKAGE = __name__.partition(".")[0]


def _is_ours(value: Any) -> bool:
    return str(getattr(value, "__module__", None) or getattr(value, "__name__", "")).startswith(_PACKAGE)


class Excerpt(ast.NodeTransformer):
    """It leaves out what does not affect a run: annotations, docstrings, decorators and other devices' branches."""

    def __init__(self, device: str) -> None:
        self._device = device
        self._imports: set[str] = set()
        self._definitions: dict[Any, str] = {}
        self._scope: dict[str, Any] = {}

    def add(self, value: Any, name: str = "") -> None:
        if (value := inspect.unwrap(value)) in self._definitions:
            return
        self._definitions[value] = ""
        outer, self._scope = self._scope, vars(inspect.getmodule(value))
        definition = self.visit(ast.parse(inspect.getsource(value)).body[0])
        definition.name, definition.decorator_list = name or definition.name, []
        del self._definitions[value]
        self._definitions[value] = ast.unparse(ast.fix_missing_locations(definition))
        self._scope = outer

    def text(self) -> str:
        return "\n\n\n".join(filter(None, ["\n".join(sorted(self._imports)), *self._definitions.values()]))

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        # The decorators that are left would bring the worker with them.
        node.returns, node.decorator_list = None, []
        self.generic_visit(node)
        return node

    def visit_arg(self, node: ast.arg) -> ast.AST:
        return ast.arg(node.arg)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        assert node.value is not None
        return ast.Assign([node.target], self.visit(node.value))

    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        return None if isinstance(node.value, ast.Constant) else self.generic_visit(node)

    def visit_If(self, node: ast.If) -> Any:
        if {each.id for each in ast.walk(node.test) if isinstance(each, ast.Name)} != {"device"}:
            return self.generic_visit(node)
        taken = eval(ast.unparse(node.test), {"device": self._device})
        return [self.visit(statement) for statement in (node.body if taken else node.orelse)]

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        owner = self._scope.get(node.value.id) if isinstance(node.value, ast.Name) else None
        if not isinstance(owner, types.ModuleType) or not _is_ours(owner):
            return self.generic_visit(node)
        self.add(getattr(owner, node.attr))
        return ast.Name(node.attr)

    def visit_Name(self, node: ast.Name) -> ast.AST:
        value = self._scope.get(node.id)
        if not isinstance(value, types.ModuleType):
            if _is_ours(value):
                self.add(value)
        elif node.id != "torch" and not _is_ours(value):
            self._imports.add(f"import {value.__name__}" + f" as {node.id}" * (value.__name__ != node.id))
        return node
