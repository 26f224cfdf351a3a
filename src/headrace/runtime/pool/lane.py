"""The workers for one kind of work, and the jobs that wait for them."""

import asyncio
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from headrace.errors import HeadraceError
from headrace.runtime.pool.job import Cancelled, Job, WorkerFailed
from headrace.runtime.pool.warming import warm_up
from headrace.runtime.pool.worker import NeverBegan, Worker
from headrace.runtime.settings import Limits


class Size(NamedTuple):
    # How many workers are kept ready, and how many there may be when jobs are waiting.
    warm: int
    most: int
    niceness: int


class Lane:
    def __init__(self, size: Size, home: Path, folder: Path, limits: Limits) -> None:
        self._size, self._home, self._folder, self._limits = size, home, folder, limits
        self.workers: list[Worker] = []
        self._idle: list[Worker] = []
        self._waiting: deque[asyncio.Future[Worker]] = deque()
        self._starting: set[asyncio.Task[None]] = set()
        self._count = 0
        self._closed = False

    async def warm(self) -> None:
        """One at a time, so that the first is ready soon."""
        for _ in range(self._size.warm):
            if self._count < self._size.warm and not self._closed:
                self._spawn()
            if self._starting:
                await asyncio.wait(self._starting)

    async def perform(self, job: Job) -> Any:
        for _ in range(self._size.most):
            with suppress(NeverBegan):
                return await self._attempt(job)
        return await self._attempt(job)

    async def _attempt(self, job: Job) -> Any:
        worker = await self._acquire(job)
        try:
            if job.cancelled.is_set():
                raise Cancelled
            if job.on_start:
                job.on_start()
            return await worker.perform(job)
        finally:
            # An allocator is slow to give back what a large task took.
            if worker.megabytes() > self._limits.worker_memory_mb * 0.75:
                worker.kill()
            self._release(worker)

    async def _acquire(self, job: Job) -> Worker:
        while self._idle:
            if (worker := self._idle.pop()).alive:
                return worker
        turn: asyncio.Future[Worker] = asyncio.Future()
        self._waiting.append(turn)
        self._grow()
        cancelled = asyncio.create_task(job.cancelled.wait())
        either: list[asyncio.Future[Any]] = [turn, cancelled]
        await asyncio.wait(either, return_when="FIRST_COMPLETED")
        cancelled.cancel()
        if not turn.done():
            self._waiting.remove(turn)
            raise Cancelled
        return turn.result()

    def _release(self, worker: Worker) -> None:
        if worker.alive and self._waiting:
            self._waiting.popleft().set_result(worker)
        elif worker.alive:
            self._idle.append(worker)

    def _grow(self, least: int = 0) -> None:
        while not self._closed and (
            self._count < least
            or (self._count < self._size.most and len(self._starting) < len(self._waiting))
        ):
            self._spawn()

    def _spawn(self) -> None:
        self._count += 1
        self._starting.add(asyncio.create_task(self._start()))

    async def _start(self) -> None:
        """A worker that cannot start fails one waiting job, and is not tried again without one."""
        worker = None
        try:
            worker = await Worker.start(
                self._home, self._folder, self._size.niceness, self._limits, self._lost
            )
            await worker.perform(Job("start", warm_up))
        except (OSError, WorkerFailed, HeadraceError) as error:
            if worker:
                await worker.stop()
            self._count -= 1
            if self._waiting:
                failure = WorkerFailed(f"a worker could not start: {error}")
                self._waiting.popleft().set_exception(failure)
        except asyncio.CancelledError:
            if worker:
                worker.kill()
                await worker.exited
            raise
        else:
            self.workers.append(worker)
            self._release(worker)
        finally:
            self._starting.discard(asyncio.current_task())
        self._grow()

    def _lost(self, worker: Worker) -> None:
        if worker in self.workers:
            self.workers.remove(worker)
            self._count -= 1
            self._grow(least=self._size.warm)

    async def close(self) -> None:
        """For when no job is left."""
        self._closed = True
        for starting in self._starting:
            starting.cancel()
        stopping = [worker.stop() for worker in self.workers]
        await asyncio.gather(*self._starting, *stopping, return_exceptions=True)
