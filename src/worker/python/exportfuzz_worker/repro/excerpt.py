"""Prints functions of the worker, with all of the worker that they use, as a script that needs no worker."""

import ast
import inspect
import types
from collections.abc import Mapping
from typing import Any

_PACKAGE = __name__.partition(".")[0]


def _is_ours(value: Any) -> bool:
    return str(getattr(value, "__module__", None) or getattr(value, "__name__", "")).startswith(_PACKAGE)


class Excerpt(ast.NodeTransformer):
    """It leaves out what does not affect a run: annotations, docstrings, decorators and other devices' branches."""

    def __init__(self, device: str) -> None:
        self._device = device
        self.imports: set[str] = set()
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
        return "\n\n\n".join(filter(None, ["\n".join(sorted(self.imports)), *self._definitions.values()]))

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
            self.imports.add(f"import {value.__name__}" + f" as {node.id}" * (value.__name__ != node.id))
        return node


class Inliner(Excerpt):
    """Writes a function's body out in place of a call. `spelled` has the text for parameters of those names."""

    def __init__(self, device: str, spelled: dict[str, str]) -> None:
        super().__init__(device)
        self._spelled = spelled
        self._bound: dict[str, ast.expr] = {}

    def _statements(self, function: Any, bound: dict[str, ast.expr]) -> list[ast.stmt]:
        outer = self._scope, self._bound
        self._scope, self._bound = vars(inspect.getmodule(function)), bound
        body: list[ast.stmt] = self.visit(ast.parse(inspect.getsource(function)).body[0]).body
        self._scope, self._bound = outer
        # A branch that was taken may have returned.
        return body[: next((i + 1 for i, each in enumerate(body) if isinstance(each, ast.Return)), 0)]

    def body(self, function: Any, first: str, result: str, keywords: Mapping[str, Any]) -> list[str] | None:
        """None unless it ends by returning, and needs nothing else of the worker's."""
        function = inspect.unwrap(function)
        head, *rest = inspect.signature(function).parameters.values()
        texts = {p.name: repr(keywords) if p.kind == p.VAR_KEYWORD else self._spelled[p.name] for p in rest}
        bound = {name: ast.parse(text, mode="eval").body for name, text in {head.name: first, **texts}.items()}
        *lines, last = self._statements(function, bound) or [ast.Pass()]
        if not isinstance(last, ast.Return) or last.value is None or self._definitions:
            return None
        value = last.value
        if lines and isinstance(named := lines[-1], ast.Assign) and ast.unparse(named.targets[0]) == ast.unparse(value):
            lines, value = lines[:-1], named.value
        text = [ast.unparse(ast.fix_missing_locations(each)) for each in lines if each]
        return text if ast.unparse(value) == result else [*text, f"{result} = {ast.unparse(value)}"]

    def visit_Import(self, node: ast.Import | ast.ImportFrom) -> None:
        self.imports.add(ast.unparse(node))

    def visit_ImportFrom(self, node: ast.ImportFrom) -> None:
        self.visit_Import(node)

    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        # A script's interpreter is new.
        return None if ast.unparse(node) == "torch.compiler.reset()" else super().visit_Expr(node)

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return self._bound.get(node.id) or super().visit_Name(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        owner, _, name = ast.unparse(node.func).partition(".")
        if _is_ours(helper := getattr(self._scope.get(owner), name, None)) and inspect.isfunction(helper):
            names = inspect.signature(helper).parameters
            only, *more = self._statements(helper, dict(zip(names, map(self.visit, node.args), strict=False)))
            if isinstance(only, ast.Return) and only.value and not more:
                return only.value
        if self._spelled["kwargs"] == "{}":
            node.args = [arg for arg in node.args if ast.unparse(arg) != "kwargs"]
        self.generic_visit(node)
        spread = (each for keyword in node.keywords for each in _spread(keyword.arg, keyword.value))
        node.keywords = [each for each in spread if ast.unparse(each.value) != "None"]
        return node


def _spread(name: str | None, value: ast.expr) -> list[ast.keyword]:
    """Turns `**{"a": 1}` into `a=1`."""
    if name is not None or not isinstance(value, ast.Dict):
        return [ast.keyword(name, value)]
    pairs = zip(value.keys, value.values, strict=True)
    return [each for key, item in pairs for each in _spread(ast.literal_eval(key) if key else None, item)]
