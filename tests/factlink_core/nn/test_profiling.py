import gzip
import json
import re

import jax
import jax.numpy as jnp
import numpy as np

from factlink_core.nn import profiling
from factlink_core.nn.costs import matrix_flops
from factlink_core.nn.recurrent import GRU


def test_a_scan_counts_by_its_length():
    x, carries = np.ones((2, 7, 3), np.float32), np.ones((2, 7), bool)
    variables = jax.eval_shape(GRU(5).init, jax.random.key(0), x, carries)
    traced = jax.make_jaxpr(GRU(5).apply)(variables, x, carries)
    assert matrix_flops(traced.jaxpr) == 2 * 2 * 7 * (3 + 5) * 15


def test_each_shape_is_compiled_once_and_each_call_counted(tmp_path):
    square, profile = profiling.jit("square", lambda x: x @ x), profiling.Profile(tmp_path)
    arrays = [jnp.ones((n, n)) for n in (4, 4, 8)]
    with profiling.profiled(profile):
        assert [float(np.asarray(square(x))[0, 0]) for x in arrays] == [4, 4, 8]
    assert [(k.calls, k.flops, k.bytes_in_and_out) for k in profile.kernels] == [
        (2, 128, 128),
        (1, 1024, 512),
    ]
    assert profile.compilations == 2


def test_a_profile_has_a_warm_trace_and_changes_no_result(command, bed_run, toy_data, tmp_path):
    words = "extract", "--text=Ada Moss was born in Arden.", f"--checkpoint={bed_run}"
    plain = command(*words, f"--kb={toy_data}")
    profiled = command(*words, f"--kb={toy_data}", f"--profile={tmp_path}")
    assert profiled.out == plain.out
    assert re.search(r"\ndecode +1 +1 +0\.\d+", profiled.err) and "\ncandidates" in profiled.err
    (trace,) = tmp_path.rglob("perfetto_trace.json.gz")
    events = json.loads(gzip.decompress(trace.read_bytes()))["traceEvents"]
    names = {event.get("name", "") for event in events}
    assert {"decode", "entity_encoder"} <= names and not any("ompile" in name for name in names)
    assert list(tmp_path.rglob("*.xplane.pb"))
