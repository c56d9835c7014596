import pytest

from factlink_core.errors import FactlinkError
from factlink_core.io.download import fetch_file


def test_a_download_names_its_client_and_is_made_once(mirror):
    (mirror.folder / "a.txt").write_text("text")
    assert [fetch_file("", "a.txt", "c").read_text() for _ in range(2)] == ["text", "text"]
    assert mirror.requests == 1 and mirror.agent.startswith("factlink")


def test_a_web_page_is_not_kept_for_the_file(mirror):
    (mirror.folder / "a.txt").mkdir()  # The server redirects to a listing.
    with pytest.raises(FactlinkError, match="a web page came in its place"):
        fetch_file("", "a.txt", "c")


def test_a_mirror_may_be_a_folder(mirror, monkeypatch):
    (mirror.folder / "a.txt").write_text("text")
    monkeypatch.setenv("FACTLINK_MIRROR", mirror.folder.as_uri())
    assert fetch_file("", "a.txt", "c").read_text() == "text"
