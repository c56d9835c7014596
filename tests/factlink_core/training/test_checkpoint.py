import sys

import numpy as np
import pytest

from factlink_core.errors import FactlinkError
from factlink_core.training.checkpoint import load_arrays, save_arrays


def test_arrays_and_scalars_come_back_as_saved(tmp_path):
    tree = {"a": {"b": np.arange(3, dtype=np.int8)}, "c": np.float32(0.5), "d": 7}
    save_arrays(tmp_path / "arrays", tree)
    loaded = load_arrays(tmp_path / "arrays")
    np.testing.assert_equal(loaded, tree)
    assert loaded["a"]["b"].dtype == np.int8


@pytest.mark.parametrize("part", ["manifest.ocdbt", "ocdbt.process_0/d/*"])
def test_damaged_arrays_give_one_error_and_leave_no_read_behind(tmp_path, monkeypatch, part):
    folder, rng, late = tmp_path / "arrays", np.random.default_rng(0), []
    save_arrays(folder, {str(n): rng.random(2000) for n in range(100)})
    max(folder.glob(part), key=lambda path: path.stat().st_size).write_text("{")
    monkeypatch.setattr(sys, "unraisablehook", late.append)
    for _ in range(10):
        with pytest.raises(FactlinkError, match="missing or damaged"):
            load_arrays(folder)
    assert late == []
