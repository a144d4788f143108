"""Adds up the tape into steps.

Between two of a model's operations the CPU's caches are cold, and Python runs about ten times slower than in a loop.
So the hooks only append to a list, the tape, which is read here many steps at a time. It holds pairs:

    a phase, or None for time that counts for none     the moment at which it ended
    a code object                                      its line that read a value
    one of the names below                             as is said there
    any other field of a step                          its value, which is never a float
"""

from collections import defaultdict
from types import CodeType
from typing import Any, Dict, List, Optional, Tuple

from . import places

DATA, COPY, FORWARD, BACKWARD, OPTIMIZER, OTHER = "data", "copy", "forward", "backward", "optimizer", "other"
RESTART = "restart_seconds"
"""The phase that has just ended went into starting or ending loader workers."""
END = "training"
"""Ends a step, with whether it trained (None drops it), how many graphs are alive, and the values of SUMMARY."""
SUMMARY = ("shape", "fetches", "backwards", "records_gradients", "eval_mode")
CACHE_EMPTIED = "cache_empties"
"""The script has called empty_cache()."""
GRAPHS_COMPILED = "compilations"
"""By torch.compile, since the script started."""
GRADIENT_USE = "uses_gradients"
"""The step's GradientUse."""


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
        self._lasting: Any = None
        self._begin_step()

    @property
    def other_share(self) -> Optional[float]:
        """Of the time so far, without the first step and those that compiled."""
        return self._other_seconds / self._all_seconds if self._all_seconds else None

    def read(self, tape: List[Tuple[Any, Any]]) -> List[Dict[str, Any]]:
        """The steps that ended in this part of the tape. One that is still open is carried over to the next part."""
        ended = []
        for name, value in tape:
            if type(value) is float:
                self._last_seconds = seconds = 0.0 if self.latest is None else value - self.latest
                self.latest = value
                self._seconds[name] += seconds
            elif type(name) is CodeType:
                self._pulls[name.co_filename, value, name.co_name] += 1
            elif name == END:
                self._count_step()
                if value[0] is not None:
                    ended.append(self._report(*value))
                self._begin_step()
            elif name == CACHE_EMPTIED:
                self._fields[name] = self._fields.get(name, 0) + 1
            elif name == RESTART:
                self._fields[name] = self._fields.get(name, 0.0) + self._last_seconds
            else:
                self._fields[name] = value
        return ended

    def _begin_step(self) -> None:
        self._fields: Dict[str, Any] = {}
        self._seconds: Dict[Optional[str], float] = defaultdict(float)
        self._pulls: Dict[Tuple[str, int, str], int] = defaultdict(int)

    def _count_step(self) -> None:
        self._seconds.pop(None, None)
        compiled = self._fields.pop(GRAPHS_COMPILED, 0)
        if compiled > self._graphs_compiled:
            self._fields[GRAPHS_COMPILED] = compiled - self._graphs_compiled
        elif self._steps:
            self._all_seconds += sum(self._seconds.values())
            self._other_seconds += self._seconds.get(OTHER, 0.0)
        self._steps += 1
        self._graphs_compiled = compiled

    def _report(self, training: bool, graphs_alive: int, summary: Tuple[Any, ...]) -> Dict[str, Any]:
        """Writing JSON holds up the script. So it has no floats to write, and "lasting" only when that has changed."""
        step = self._fields
        step[END] = training
        step["host_nanoseconds"] = {phase: int(seconds * 1e9) for phase, seconds in self._seconds.items()}
        if GRADIENT_USE in step:
            step[GRADIENT_USE] = step[GRADIENT_USE].seen
        lasting = graphs_alive, summary, self._pulls
        if lasting != self._lasting:
            self._lasting = lasting
            pulls = [[*where, count] for where, count in self._pulls.items() if places.is_users(where[0])]
            step["lasting"] = dict(zip(SUMMARY, summary), graphs_alive=graphs_alive, pulls=pulls)
        return step
