"""Hands a swarm's waves out one point at a time, and takes results back in any order."""

from dataclasses import dataclass

import numpy as np

from millsight.optimizers.swarm import BOUND, Swarm


@dataclass(frozen=True)
class Ticket:
    """A point to evaluate, and the place that its result fills."""

    wave: int
    slot: int
    point: np.ndarray


class Waves:
    """Never waits: once a wave is all handed out, spare points stand in for the results still missing.

    The first result for a slot fills it, so an abandoned trial cannot stall the search. A later result can still
    become the best point.
    """

    def __init__(self, swarm: Swarm, seed: int) -> None:
        self.swarm = swarm
        self.seed = seed
        self.number = 0
        self._open()

    @property
    def available(self) -> int:
        """How many of this wave's own points have not been handed out."""
        return max(len(self.points) - self.issued, 0)

    def issue(self) -> Ticket:
        """The wave's next point, or a spare one for a slot that is still open."""
        if self.available:
            slot = self.issued
            point = self.points[slot].copy()
        else:
            slot = self.missing[self.issued % len(self.missing)]
            point = self._spare()
        self.issued += 1
        return Ticket(self.number, slot, point)

    def record(self, ticket: Ticket, value: float) -> None:
        """Take a result. The one that completes the wave opens the next."""
        if ticket.wave != self.number or ticket.slot not in self.missing:
            self.swarm.offer(ticket.point, value)
            return
        self.points[ticket.slot] = ticket.point
        self.values[ticket.slot] = value
        self.missing.remove(ticket.slot)
        if not self.missing:
            self.swarm.tell(self.points, self.values)
            self.number += 1
            self._open()

    def _open(self) -> None:
        self.points = self.swarm.ask()
        self.values = np.empty(len(self.points))
        self.missing = list(range(len(self.points)))
        self.issued = 0

    def _spare(self) -> np.ndarray:
        rng = np.random.default_rng([self.seed, self.number, self.issued])
        if not self.swarm.started:
            return rng.uniform(-BOUND, BOUND, len(self.swarm.g))
        return np.clip(rng.normal(self.swarm.g, self.swarm.x.std(axis=0)), -BOUND, BOUND)
