"""The rules of docs/architecture.md that import-linter cannot express."""

import ast
import inspect
import json
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

ROOT = Path(__file__).parents[1]
APP, WIDGETS = ROOT / "mailflare_tui", ROOT / "widgets/mailflare_widgets"
SCREENS = [APP / "app.py", *(APP / "shell").rglob("*.py"), *(APP / "features").rglob("*.py")]
MAY_USE_PRIVATE_NAMES = {*(APP / "terminal").glob("*.py"), WIDGETS / "rich_internals.py"}

# A feature that is loaded on first use imports at the top of its files, except for these.
SLOW_TO_IMPORT = {
    "mailflare_services.accounts.discovery": "httpx and dnspython",
    "mailflare_services.assistant.replies": "the tools and the message builder",
    "mailflare_services.authority.one_click": "httpx",
    "mailflare_services.config.config_edit": "tomlkit",
    "mailflare_tui.features.accounts.sign_in": "httpx",
    "mailflare_tui.features.compose.rewrite": "the assistant's providers",
}

LOADED_AT_START = """
import json, sys
import mailflare_tui.app
from mailflare_tui.features import registry
features = registry()
first_paint = list(sys.modules)
features.hooks(lambda f: [*f.on_start, *f.sidebar, *f.thread_notes, *f.side_pane])
print(json.dumps([first_paint, list(sys.modules)]))
"""


def module_name(path):
    source_root = ROOT if APP in path.parents else WIDGETS.parent
    return ".".join(path.relative_to(source_root).with_suffix("").parts).removesuffix(".__init__")


def imported_names(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def parsed(path):
    return ast.parse(path.read_text(encoding="utf-8"))


def test_screens_open_no_transaction_of_their_own():
    opens = re.compile(r"db\.(read|write)\(")
    found = [path for path in SCREENS if opens.search(path.read_text(encoding="utf-8"))]
    assert found == [APP / "shell/store.py"]


def test_screens_hold_no_sql():
    runs = re.compile(r"tx\.(all|column|one|run|value)\(")
    assert [path for path in SCREENS if runs.search(path.read_text(encoding="utf-8"))] == []


def test_private_names_of_textual_and_rich_stay_in_their_place():
    found = []
    for path in {*APP.rglob("*.py"), *WIDGETS.rglob("*.py")} - MAY_USE_PRIVATE_NAMES:
        names = imported_names(parsed(path))
        found += [name for name in names if re.match(r"(textual|rich)\b.*\._", name)]
    for path in {*SCREENS, *WIDGETS.rglob("*.py")} - MAY_USE_PRIVATE_NAMES:
        module = import_module(module_name(path))
        for _, own in inspect.getmembers(module, inspect.isclass):
            if own.__module__ != module.__name__:
                continue
            bases = [base for base in own.__mro__ if base.__module__.startswith("textual")]
            found += [
                f"{own.__name__}.{name}"
                for name, value in vars(own).items()
                if re.match("_[a-z]", name) and inspect.isfunction(value)
                if any(name in vars(base) for base in bases)
            ]
    assert found == []


def test_an_import_inside_a_function_keeps_something_out_of_the_start():
    listing = subprocess.check_output([sys.executable, "-c", LOADED_AT_START])
    first_paint, started = map(set, json.loads(listing))
    needless = []
    for path in SCREENS:
        loaded = next((s for s in (first_paint, started) if module_name(path) in s), None)
        kinds = ast.FunctionDef | ast.AsyncFunctionDef
        functions = [node for node in ast.walk(parsed(path)) if isinstance(node, kinds)]
        for name in {name for function in functions for name in imported_names(function)}:
            parent = name.rpartition(".")[0]
            if not name.startswith("mailflare") or {name, parent} & SLOW_TO_IMPORT.keys():
                continue
            module = parent if not hasattr(import_module(parent), "__path__") else name
            if loaded is None or module in loaded:
                needless.append(f"{path.relative_to(APP)}: {name}")
    assert needless == []


def test_no_field_hides_a_name_that_its_class_uses_in_an_annotation():
    """Python 3.14 evaluates annotations after the class body, and finds the field's default."""
    hidden = []
    for folder in ("mailflare_tui", "widgets", "services", "mcp_bridge"):
        for path in (ROOT / folder).rglob("*.py"):
            for owner in ast.walk(ast.parse(path.read_text())):
                if isinstance(owner, ast.ClassDef):
                    fields = [node for node in owner.body if isinstance(node, ast.AnnAssign)]
                    bound = {field.target.id for field in fields if field.value}
                    hidden += [
                        f"{owner.name}.{node.id}"
                        for field in fields
                        for node in ast.walk(field.annotation)
                        if isinstance(node, ast.Name) and node.id in bound
                    ]
    assert hidden == []
