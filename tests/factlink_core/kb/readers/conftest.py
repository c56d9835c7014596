import logging

import pytest

from factlink_core.kb.sources import read_sources


@pytest.fixture
def read(tmp_path, caplog):
    """The entries, by id, of files that are given as their names and contents."""
    caplog.set_level(logging.INFO, "factlink_core")

    def read(sources, relations=None, min_prior=0):
        for name, content in sources.items():
            (tmp_path / name).write_text(content, "utf-8", newline="")
        paths = [tmp_path / name for name in sources if name != relations or len(sources) == 1]
        found = read_sources(
            paths, min_prior, relations=tmp_path / relations if relations else True
        )
        return {entry.id: entry for _, entry, _ in found}

    return read
