"""Packages are used through their doors, and the command starts without the numerical libraries."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import shapelearn

SOURCE = Path(shapelearn.__file__).parent
PACKAGES = {path.parent.name for path in SOURCE.glob("*/__init__.py")}


def imported(path):
    """Each module of ours that a file imports, as the names after "shapelearn"."""
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            modules = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path}: a relative import"
            folder = SOURCE.parent.joinpath(*node.module.split("."))
            inner = [alias.name for alias in node.names if (folder / f"{alias.name}.py").exists()]
            modules = [node.module, *(f"{node.module}.{name}" for name in inner)]
        else:
            continue
        yield from (module.split(".")[1:] for module in modules if module.startswith("shapelearn."))


def test_a_package_is_imported_only_through_its_doors():
    trespasses = [
        f"{path.relative_to(SOURCE)} imports {'.'.join([package, *inner])}"
        for path in SOURCE.rglob("*.py")
        for package, *inner in imported(path)
        if inner
        and package in PACKAGES - {path.relative_to(SOURCE).parts[0]}
        and (package.startswith("_") or inner != ["_internal"])
    ]
    assert trespasses == []


def test_help_loads_neither_numpy_nor_pandas():
    command = [sys.executable, "-X", "importtime", "-m", "shapelearn", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "predict" in result.stdout
    assert "typer" in loaded
    assert not loaded & {"numpy", "pandas"}


def test_only_the_command_line_writes_flags_into_messages():
    """Elsewhere `option` does, which tells a Python caller of the argument instead."""
    flag = re.compile(r"(^|[\s(])--[a-z]{2}")
    written = []
    for path in SOURCE.rglob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_bytes())))
        # Docstrings, and the flag that `option` is told to use.
        exempt = {node.value for node in nodes if isinstance(node, ast.Expr | ast.keyword)}
        texts = [node.value for node in nodes if isinstance(node, ast.Constant) and node not in exempt]
        if path.parent.name != "_cli":
            sentences = (text for text in texts if isinstance(text, str) and " " in text)
            written += [f"{path.name}: {text[:80]}" for text in sentences if flag.search(text)]
    assert written == []
