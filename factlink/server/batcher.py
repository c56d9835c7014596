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


@dataclasses.dataclass(frozen=True)
class _Job:
    documents: Sequence[Document]
    min_score: float
    new_entities: bool
    answer: Future[list[Document]]

    @property
    def options(self) -> tuple[float, bool]:
        """The mentions depend on both, so one job's result cannot be cut out of another's."""
        return self.min_score, self.new_entities


class Batcher:
    def __init__(self, extractor: Extractor) -> None:
        self._extractor, self._jobs = extractor, queue.SimpleQueue[_Job | None]()
        self.warmed = Future[None]()
        """Done once the shapes are compiled. Until then, requests wait."""
        self._thread = threading.Thread(target=self._run, name="model", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        """Answers all that waits first."""
        self._jobs.put(None)
        self._thread.join()

    def submit(
        self, documents: Sequence[Document], min_score: float, *, new_entities: bool
    ) -> Future[list[Document]]:
        self._jobs.put(job := _Job(documents, min_score, new_entities, Future()))
        return job.answer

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

    def _waiting(self) -> list[_Job]:
        """At least one, or none at the end."""
        jobs, size = list[_Job](), 0
        while not jobs or (size < _BATCH_CHARACTERS and not self._jobs.empty()):
            if (job := self._jobs.get()) is None:
                self._jobs.put(None)
                break
            jobs.append(job)
            size += sum(len(document.text) for document in job.documents)
        return jobs

    def _answer(self, jobs: Sequence[_Job]) -> None:
        """A request that fails takes no other with it."""
        documents = [document for job in jobs for document in job.documents]
        lowest, new_entities = jobs[0].options
        try:
            found = iter([*self._extractor.extract(documents, lowest, new_entities=new_entities)])
        except Exception as error:
            if len(jobs) == 1:
                jobs[0].answer.set_exception(error)
            else:
                for job in jobs:
                    self._answer([job])
            return
        for job in jobs:
            job.answer.set_result(list(itertools.islice(found, len(job.documents))))
