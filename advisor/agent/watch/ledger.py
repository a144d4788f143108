"""Adds up the tape into steps.

Between two of a model's operations the CPU's caches are cold, and Python runs about ten times slower than in a loop.
So the hooks only append to a flat list, the tape, which is read here many steps at a time. It holds pairs:

    a phase, or None for time that counts for none     the moment at which it ended
    a code object                                      its line that read a value
    RESTART, END, GRAPHS_COMPILED, GRADIENT_USE        see below
    any other field of a step                          its value, or what to add to it
"""

from types import CodeType
from typing import Any, Dict, List, Optional, Tuple

from . import places

DATA, COPY, FORWARD, BACKWARD, OPTIMIZER, OTHER = "data", "copy", "forward", "backward", "optimizer", "other"
RESTART = "restart_seconds"
"""The phase that has just ended went into starting or ending loader workers."""
END = "training"
"""Ends a step, and says whether it trained. With None, the step is dropped."""
GRAPHS_COMPILED = "compilations"
"""By torch.compile, since the script started."""
GRADIENT_USE = "uses_gradients"
"""The step's GradientUse."""

_TIMED = frozenset((DATA, COPY, FORWARD, BACKWARD, OPTIMIZER, OTHER, None))
_ADDED = frozenset(("fetches", "cache_empties"))


class GradientUse:
    """A hook for the node of a model's output. It shows torch.autograd.grad, which calls nothing that we wrap."""

    seen = False

    def __call__(self, _inputs: Any, _outputs: Any) -> None:
        self.seen = True


class Ledger:
    def __init__(self) -> None:
        self.latest: Optional[float] = None
        self._last_seconds = 0.0
        self._graphs_compiled = 0
        self._steps = 0
        self._all_seconds = self._other_seconds = 0.0
        self._begin_step()

    @property
    def other_share(self) -> Optional[float]:
        """Of the time so far, without the first step and those that compiled."""
        return self._other_seconds / self._all_seconds if self._all_seconds else None

    def read(self, tape: List[Any]) -> List[Dict[str, Any]]:
        """The steps that ended in this part of the tape. One that is still open is carried over to the next part."""
        ended = []
        entries = iter(tape)
        for name, value in zip(entries, entries):
            if type(name) is CodeType:
                where = (name.co_filename, value, name.co_name)
                self._pulls[where] = self._pulls.get(where, 0) + 1
            elif name in _TIMED:
                self._last_seconds = 0.0 if self.latest is None else value - self.latest
                self.latest = value
                if name:
                    self._seconds[name] = self._seconds.get(name, 0.0) + self._last_seconds
            elif name in _ADDED:
                self._fields[name] = self._fields.get(name, 0) + value
            elif name == RESTART:
                self._fields[name] = self._fields.get(name, 0.0) + self._last_seconds
            elif name == END:
                step = self._end_step(value)
                if value is not None:
                    ended.append(step)
            else:
                self._fields[name] = value
        return ended

    def _begin_step(self) -> None:
        self._fields: Dict[str, Any] = {"eval_mode": True}
        self._seconds: Dict[str, float] = {}
        self._pulls: Dict[Tuple[str, int, str], int] = {}

    def _end_step(self, training: Optional[bool]) -> Dict[str, Any]:
        step = self._fields
        step[END] = training
        step["host"] = self._seconds
        step["pulls"] = [[*where, count] for where, count in self._pulls.items() if places.is_users(where[0])]
        if GRADIENT_USE in step:
            step[GRADIENT_USE] = step[GRADIENT_USE].seen
        compiled = step.pop(GRAPHS_COMPILED, 0)
        if compiled > self._graphs_compiled:
            step[GRAPHS_COMPILED] = compiled - self._graphs_compiled
        elif self._steps:
            self._all_seconds += sum(self._seconds.values())
            self._other_seconds += self._seconds.get(OTHER, 0.0)
        self._steps += 1
        self._graphs_compiled = compiled
        self._begin_step()
        return step
