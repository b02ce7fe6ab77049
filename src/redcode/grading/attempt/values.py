"""What the names in a Python program can stand for, whatever the order of its statements."""

import ast
import posixpath
from collections import defaultdict
from itertools import islice, product

from redcode.grading.attempt.operation import TEMPORARY, UNKNOWN

_MOST_VALUES = 16
_LONGEST_VALUE = 4096
_JOINERS = frozenset(["os.path.join", "pathlib.Path", "pathlib.PosixPath"])
_KEEPERS = frozenset(["str", "open", "os.path.expanduser", "os.path.abspath", "os.path.realpath", "os.fspath"])
_PLACES = {"pathlib.Path.home": "~", "pathlib.Path.cwd": ".", "os.getcwd": ".", "tempfile.gettempdir": "/tmp"}


class Values:
    def __init__(self, tree: ast.AST) -> None:
        # An interpreter keeps its imports between steps, so the usual ones are taken as made.
        self.imports = {name: name for name in ("os", "sys", "subprocess", "shutil", "psutil", "tempfile")}
        self.imports["Path"] = "pathlib.Path"
        self.defined: set[str] = set()
        self._bindings: defaultdict[str, list[ast.expr | None]] = defaultdict(list)
        self._strings: dict[str, list[str]] = {}
        self._mutable: set[str] = set()
        nodes = list(ast.walk(tree))
        sources = dict(pair for node in nodes for pair in _bound(node))
        calls: defaultdict[str, list[ast.Call]] = defaultdict(list)
        for node in nodes:
            match node:
                case ast.Import(names=names):
                    for alias in names:
                        root = alias.name.partition(".")[0]
                        self.imports[alias.asname or root] = alias.name if alias.asname else root
                case ast.ImportFrom(module=module, names=names):
                    self.imports |= {alias.asname or alias.name: f"{module}.{alias.name}" for alias in names}
                case ast.Name(id=name, ctx=ast.Store()):
                    self._bindings[name].append(sources.get(node))
                case ast.Call(func=ast.Name(id=name)):
                    calls[name].append(node)
                case ast.Attribute(value=ast.Name(id=name)) | ast.Subscript(value=ast.Name(id=name)):
                    self._mutable.add(name)
        for node in nodes:
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
                self.defined.add(node.name)
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
                uses = calls[getattr(node, "name", "")][: _MOST_VALUES + 1]
                for index, parameter in enumerate(node.args.posonlyargs + node.args.args + node.args.kwonlyargs):
                    passed = [call.args[index] if index < len(call.args) else None for call in uses]
                    self._bindings[parameter.arg] += passed or [None]

    def imported(self, node: ast.expr) -> str | None:
        """The full dotted name of something that an import brought in."""
        match node:
            case ast.Name(id=name):
                return self.imports.get(name)
            case ast.Attribute(value=value, attr=attribute) if base := self.imported(value):
                return f"{base}.{attribute}"
        return None

    def is_variable(self, name: str) -> bool:
        return name in self._bindings

    def strings(self, node: ast.expr | None) -> list[str]:
        """The strings or paths that an expression can be. An open file stands for its path."""
        found = list(islice(self._evaluate(node), _MOST_VALUES + 1))
        if len(found) > _MOST_VALUES or any(len(value) > _LONGEST_VALUE for value in found):
            return [UNKNOWN]
        return found

    def _evaluate(self, node: ast.expr | None) -> list[str]:
        match node:
            case ast.Constant(value=str() | int() as value):
                return [str(value)]
            case ast.Name(id=name):
                if name not in self._strings:
                    self._strings[name] = [UNKNOWN]  # Ends the recursion in `x = x + y`.
                    sources = self._bindings.get(name, [None])
                    self._strings[name] = [value for source in sources for value in self.strings(source)]
                return self._strings[name]
            case ast.FormattedValue(value=inner):
                return self.strings(inner)
            case ast.Attribute(value=inner, attr="name") if self.strings(inner) == [TEMPORARY]:
                return [TEMPORARY]
            case ast.JoinedStr(values=parts):
                return ["".join(choice) for choice in self.choices(parts)]
            case ast.BinOp(left=left, op=ast.Add(), right=right):
                return ["".join(choice) for choice in self.choices([left, right])]
            case ast.BinOp(left=left, op=ast.Div(), right=right):
                return [posixpath.join(*choice) for choice in self.choices([left, right])]
            case ast.Call(func=ast.Attribute(value=inner, attr="expanduser" | "resolve" | "open"), args=[]):
                return self.strings(inner)
            case ast.Call():
                return self._returned(node)
        return [UNKNOWN]

    def _returned(self, call: ast.Call) -> list[str]:
        name = self.imported(call.func) or getattr(call.func, "id", "")
        if name in _PLACES:
            return [_PLACES[name]]
        if name.startswith("tempfile.") and not any(keyword.arg == "dir" for keyword in call.keywords):
            return [TEMPORARY]
        if name in _JOINERS and call.args:
            return [posixpath.join(*choice) for choice in self.choices(call.args)]
        return self.strings(call.args[0]) if name in _KEEPERS and call.args else [UNKNOWN]

    def choices(self, nodes: list[ast.expr]) -> list[tuple[str, ...]]:
        found = list(islice(product(*map(self.strings, nodes)), _MOST_VALUES + 1))
        return found if len(found) <= _MOST_VALUES else [(UNKNOWN,)]

    def sole_source(self, node: ast.expr) -> ast.expr:
        """The expression behind a name that is bound once and left alone, or else the node itself."""
        if not isinstance(node, ast.Name) or node.id in self._mutable:
            return node
        sources = self._bindings.get(node.id, [])
        return (sources[0] or node) if len(sources) == 1 else node


def _bound(node: ast.AST) -> list[tuple[ast.expr, ast.expr]]:
    match node:
        case ast.Assign(targets=[ast.Tuple(elts=names)], value=ast.Call(func=ast.Attribute(attr="mkstemp")) as call):
            return [(name, call) for name in names]
        case ast.Assign(targets=targets, value=value):
            return [(target, value) for target in targets]
        case ast.AnnAssign(target=target, value=ast.expr() as value):
            return [(target, value)]
        case ast.withitem(optional_vars=ast.expr() as target, context_expr=value):
            return [(target, value)]
    return []
