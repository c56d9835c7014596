import os

from jax._src.lru_cache import LRUCache

from factlink_core.io.cache import keep_compiled_code


def test_an_entry_that_a_kill_left_half_written_does_not_stop_the_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", {"FACTLINK_CACHE": str(tmp_path)})
    cache = LRUCache(str(tmp_path / "compiled"), max_size=1000)
    cache.put("whole", b"1")
    (tmp_path / "compiled" / "half-cache").write_bytes(b"2")
    keep_compiled_code()
    cache.put("new", b"3")
    assert list(map(cache.get, ["whole", "half", "new"])) == [b"1", None, b"3"]
