"""The manual's links lead somewhere, its `quick` blocks run, and they print what it shows."""

import functools
import os
import pkgutil
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def quick(page, language):
    return "".join(re.findall(f"```{language} quick\n(.*?)```", page.read_text("utf-8"), re.DOTALL))


def anchors(page):
    titles = re.findall("^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), (path, anchor)


def test_each_function_of_the_equations_exists():
    names = re.findall(r"`(\w+\.[\w.]+)`", (ROOT / "docs" / "equations.md").read_text("utf-8"))
    assert len(names) > 20 and all(callable(pkgutil.resolve_name(name)) for name in names)


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [p for p in PAGES if quick(p, "sh") + quick(p, "python")], ids=lambda page: page.name
)
def test_the_quick_examples_run(page, tmp_path):
    (tmp_path / "factlink" / "bundled").mkdir(parents=True)
    for name in ("configs", "train.py", "eval.py", "factlink/bundled/sample"):
        (tmp_path / name).symlink_to(ROOT / name)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    shell, python = ["bash", "-euo", "pipefail"], [sys.executable, "-P"]
    run = functools.partial(subprocess.check_output, cwd=tmp_path, env=os.environ | {"PATH": path})
    printed = run([*shell, "-c", quick(page, "sh")]) + run([*python, "-c", quick(page, "python")])
    for shown in re.findall("```text printed\n(.*?)```", page.read_text("utf-8"), re.DOTALL):
        assert shown in printed.decode()
