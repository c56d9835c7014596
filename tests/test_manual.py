"""The manual's links and names lead somewhere, and its blocks marked `quick` run."""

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
    for words, code in ((shell, quick(page, "sh")), (python, quick(page, "python"))):
        subprocess.run(
            [*words, "-c", code], cwd=tmp_path, env=os.environ | {"PATH": path}, check=True
        )
