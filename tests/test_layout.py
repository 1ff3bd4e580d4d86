"""What an auditor relies on, beyond the layers that import-linter checks."""

import ast
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

import hullguard

PACKAGE = Path(hullguard.__file__).parent


@pytest.mark.parametrize("path", sorted(PACKAGE.glob("*/parameters.py")), ids=lambda path: path.parent.name)
def test_every_threshold_gives_its_reason_and_safe_direction_and_is_used(path):
    text = path.read_text()
    source = "".join(other.read_text() for other in PACKAGE.rglob("*.py") if other != path)
    entries = re.findall(r"((?:^#.*\n)+)((?:^[A-Z].*\n)+)", text, re.MULTILINE)
    assert sum(lines.count("\n") for _, lines in entries) == len(re.findall(r"^[A-Z]", text, re.MULTILINE))
    for comment, lines in entries:
        assert "Safer:" in comment, lines
        for name in re.findall(r"\b[A-Z][A-Z_]+\b", lines):
            assert re.search(rf"\b{name}\b", source), name


def test_a_live_start_imports_no_tool():
    code = "import sys, hullguard.cli.session, hullguard.runtime.sender; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "hullguard.runtime.warm_up" in modules
    assert not [name for name in modules if name.startswith("hullguard.tools")]


def test_every_imported_package_is_declared():
    def plain(name):
        return re.sub(r"[-_.]", "-", re.match(r"[\w.-]+", name)[0]).lower()

    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    extras = [entry for extra in project["optional-dependencies"].values() for entry in extra]
    declared, owners = set(map(plain, project["dependencies"] + extras)), packages_distributions()
    nodes = [node for path in PACKAGE.rglob("*.py") for node in ast.walk(ast.parse(path.read_text()))]
    modules = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    modules += [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    for name in {module.partition(".")[0] for module in modules} - sys.stdlib_module_names - {"hullguard"}:
        assert declared & set(map(plain, owners.get(name, [name]))), name
