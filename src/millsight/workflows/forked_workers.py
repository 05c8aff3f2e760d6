"""A joblib backend whose workers are forks. joblib's own start afresh, and each loads every library again."""

from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Thread

from joblib.parallel import ParallelBackendBase

from millsight.forks import Fork, ForkEnded


class ForkedWorkers(ParallelBackendBase):
    """Each worker is fed from one queue by a thread of this process, and ends when this process does."""

    supports_retrieve_callback = True

    def __init__(self, count: int) -> None:
        super().__init__(nesting_level=0)
        self._count = count
        self.has_lost_one = False
        self._waiting: SimpleQueue[tuple[Callable[[], object], Future[object]]] = SimpleQueue()
        workers = [Fork() for _ in range(count)]  # All before the first thread.
        for worker in workers:
            Thread(target=self._feed, args=[worker], daemon=True).start()

    def effective_n_jobs(self, n_jobs: int | None) -> int:
        """With one, joblib runs the tasks in this process."""
        return 1 if n_jobs in (None, 1) else self._count

    def submit(self, func: Callable[[], object], callback: Callable[[Future[object]], object]) -> Future[object]:
        """Queue a batch of tasks."""
        future: Future[object] = Future()
        future.add_done_callback(callback)
        self._waiting.put((func, future))
        return future

    def retrieve_result_callback(self, out: Future[object]) -> object:
        """A batch's results."""
        return out.result()

    def abort_everything(self, ensure_ready: bool = True) -> None:
        """Drop the tasks that have not begun."""
        with suppress(Empty):
            while True:
                _, future = self._waiting.get_nowait()
                future.cancel()

    def _feed(self, worker: Fork) -> None:
        while True:
            tasks, future = self._waiting.get()
            try:
                future.set_result(worker.call(tasks))
            except Exception as error:
                self.has_lost_one |= isinstance(error, ForkEnded)
                future.set_exception(error)
