"""A process of a run of two on loopback, which is late at one place, or is sent SIGTERM."""

import dataclasses
import os
import runpy
import signal
import sys
import time
from pathlib import Path

from factlink.cli.main import set_up_process
from factlink_core.training import parallel, trainer

LATE_SECONDS = 35
workdir, coordinator, process, trouble = sys.argv[1:]
line = runpy.run_path(str(Path(__file__).with_name("line_task.py")))


class Task(line["LineTask"]):
    buckets = (0,) * 120

    def batch(self, indices, rng):
        if trouble == "first step" and not self.batches:
            time.sleep(LATE_SECONDS)
        if trouble == "SIGTERM" and self.batches == 35:
            os.kill(os.getpid(), signal.SIGTERM)
        return super().batch([index // 2 for index in indices], rng)


def save_state(workdir, state, progress, save=trainer.save_state):
    if trouble == "last save" and len(progress.history) == line["CONFIG"].epochs:
        time.sleep(LATE_SECONDS)
    save(workdir, state, progress)


set_up_process(batch_job=True)
trainer.save_state = save_state
try:
    with parallel.joined(coordinator, 2, int(process)):
        parallel.is_leader()  # As the command does. It starts JAX, which has a wait of its own.
        if trouble == "start":
            time.sleep(LATE_SECONDS)
        line["run"](Path(workdir), Task(), dataclasses.replace(line["CONFIG"], batch_size=4))
except KeyboardInterrupt:
    sys.exit(130)
