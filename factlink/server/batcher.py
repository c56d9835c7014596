"""The one thread that runs the model. Requests that wait with the same options share a batch."""

import dataclasses
import itertools
import queue
import threading
from collections.abc import Sequence
from concurrent.futures import Future

from factlink.extractor import Extractor
from factlink_core.corpus.documents import Document

_BATCH_CHARACTERS = 100_000
"""A batch takes no further request once it has so much text."""


@dataclasses.dataclass
class Job:
    documents: Sequence[Document]
    min_score: float
    new_entities: bool
    name: str = ""
    """By which its caller asks how far it is. A job with a name is a batch of its own."""
    answer: Future[list[Document]] = dataclasses.field(default_factory=Future)
    sentences_read: int = 0
    is_wanted: bool = True

    @property
    def options(self) -> tuple[float, bool, str]:
        """The mentions depend on the first two, so one result cannot be cut out of another."""
        return self.min_score, self.new_entities, self.name


class _UnwantedError(Exception):
    """All the callers of a batch have left."""


class Batcher:
    def __init__(self, extractor: Extractor) -> None:
        self._extractor, self._jobs = extractor, queue.SimpleQueue[Job | None]()
        self.named: dict[str, Job] = {}
        """The jobs with a name, for as long as they wait or run."""
        self.warmed = Future[None]()
        """Done once the shapes are compiled. Until then, requests wait."""
        self._thread = threading.Thread(target=self._run, name="model", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        """Answers all that waits first."""
        self._jobs.put(None)
        self._thread.join()

    def submit(self, job: Job) -> None:
        if job.name:
            self.named[job.name] = job
            job.answer.add_done_callback(lambda _: self.named.pop(job.name, None))
        self._jobs.put(job)

    def _run(self) -> None:
        try:
            self._extractor.warm_up()
            self.warmed.set_result(None)
        except Exception as error:
            self.warmed.set_exception(error)
        while jobs := self._waiting():
            wanted = [job for job in jobs if job.answer.set_running_or_notify_cancel()]
            for options in dict.fromkeys(job.options for job in wanted):
                self._answer([job for job in wanted if job.options == options])

    def _waiting(self) -> list[Job]:
        """At least one, or none at the end."""
        jobs, size = list[Job](), 0
        while not jobs or (size < _BATCH_CHARACTERS and not self._jobs.empty()):
            if (job := self._jobs.get()) is None:
                self._jobs.put(None)
                break
            jobs.append(job)
            size += sum(len(document.text) for document in job.documents)
        return jobs

    def _answer(self, jobs: Sequence[Job]) -> None:
        """A request that fails takes no other with it."""
        documents = [document for job in jobs for document in job.documents]
        lowest, new, _ = jobs[0].options

        def on_read() -> None:
            jobs[0].sentences_read += 1
            if not any(job.is_wanted for job in jobs):
                raise _UnwantedError

        try:
            read = self._extractor.extract(documents, lowest, new_entities=new, on_read=on_read)
            found = iter(list(read))
        except Exception as error:
            for job in jobs:
                if len(jobs) == 1 or not job.is_wanted:
                    job.answer.set_exception(error)
                else:
                    self._answer([job])
            return
        for job in jobs:
            job.answer.set_result(list(itertools.islice(found, len(job.documents))))
