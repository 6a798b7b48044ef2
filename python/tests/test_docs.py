"""The examples run, and the stubs match the module."""

import doctest
import re
import subprocess
import sys
from pathlib import Path

import pytest

import downslope

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))], ids=lambda p: p.name
)
def test_examples(page: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(ROOT)
    text, scope = page.read_text("utf-8"), {"__name__": "example"}
    for block in BLOCK.finditer(text):
        padding = "\n" * text.count("\n", 0, block.start(1))
        exec(compile(padding + block[1], page, "exec"), scope)


def test_docstring() -> None:
    failed, attempted = doctest.testmod(downslope)
    assert attempted and not failed


def test_stubs(tmp_path: Path) -> None:
    subprocess.run([sys.executable, "-m", "mypy.stubtest", "downslope"], cwd=tmp_path, check=True)
