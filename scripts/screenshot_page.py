"""Makes docs/page.png with the default model. It needs the extra `test-slow`, and Chromium.

    python scripts/screenshot_page.py

It writes nothing if the page shows a fact that the text does not state.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

TEXT = (
    "Marie Curie was born in Warsaw on 7 November 1867. She married Pierre Curie.\n"
    "Ilse Brandvold studied at the University of Oxford."
)
STATED = {
    "Marie Curie place of birth Warsaw",
    "Marie Curie date of birth 7 November 1867",
    "Marie Curie spouse Pierre Curie",
    "Pierre Curie spouse Marie Curie",
    "Ilse Brandvold educated at University of Oxford",
}
OUTPUT = Path(__file__).resolve().parents[1] / "docs" / "page.png"


def photograph(url: str) -> None:
    with sync_playwright() as driver:
        path = os.environ.get("CHROMIUM") or shutil.which("chromium")
        only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = driver.chromium.launch(executable_path=path, args=[only_loopback])
        page = browser.new_page(viewport={"width": 1200, "height": 800})
        page.set_default_timeout(300_000)
        page.goto(url)
        page.locator("#about:not(:empty)").wait_for()
        page.fill("#text", TEXT)
        page.click("#extract")
        page.locator("#view svg").wait_for()
        if wrong := set(page.locator("#facts .fact").all_text_contents()) - STATED:
            sys.exit(f"The page shows {sorted(wrong)}. Change TEXT, or add them to STATED.")
        for key in "aa":
            page.keyboard.press(key)
        bottom = page.evaluate("document.querySelector('#save').getBoundingClientRect().bottom")
        height = bottom + page.evaluate("scrollY") + 6
        page.screenshot(
            path=OUTPUT, full_page=True, clip={"x": 0, "y": 0, "width": 1200, "height": height}
        )


def main() -> None:
    words = [sys.executable, "-m", "factlink", "serve", "--port=0"]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as server:
        try:
            for line in server.stderr or ():
                print(line, end="", file=sys.stderr)
                if found := re.search(r"Listening on (\S+)", line):
                    return photograph(found[1])
            sys.exit("The server did not start.")
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
