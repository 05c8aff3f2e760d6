"""A joblib backend whose workers are forks. joblib's own start afresh, and each loads every library again."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue

from joblib.parallel import ParallelBackendBase

from millsight.forks import Fork


class ForkedWorkers(ParallelBackendBase):
    """Each worker calls `prepare`, and then takes tasks from one of this process's threads."""

    supports_retrieve_callback = True

    def __init__(self, count: int, prepare: Callable[[], object]) -> None:
        super().__init__(nesting_level=0)
        self._workers = [Fork(prepare) for _ in range(count)]
        self._idle: SimpleQueue[Fork] = SimpleQueue()
        for worker in self._workers:
            self._idle.put(worker)
        self._threads = ThreadPoolExecutor(count)
        self._unfinished: set[Future[object]] = set()

    def effective_n_jobs(self, n_jobs: int | None) -> int:
        """With one, joblib runs the tasks in this process."""
        return 1 if n_jobs in (None, 1) else len(self._workers)

    def submit(self, func: Callable[[], object], callback: Callable[[Future[object]], object]) -> Future[object]:
        """Queue a batch of tasks."""
        future = self._threads.submit(self._run, func)
        self._unfinished.add(future)
        future.add_done_callback(self._unfinished.discard)
        future.add_done_callback(callback)
        return future

    def retrieve_result_callback(self, out: Future[object]) -> object:
        """A batch's results."""
        return out.result()

    def abort_everything(self, ensure_ready: bool = True) -> None:
        """Drop the tasks that have not begun. The others go on until `close`."""
        for future in list(self._unfinished):
            future.cancel()

    def close(self) -> None:
        """End the workers, whatever they are doing."""
        self.abort_everything()
        for worker in self._workers:
            worker.end()

    def _run(self, tasks: Callable[[], object]) -> object:
        worker = self._idle.get()
        try:
            return worker.call(tasks)
        finally:
            self._idle.put(worker)
