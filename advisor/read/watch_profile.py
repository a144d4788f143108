"""Sums up the steps of a watched run."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean, median

from advisor.model.facts.watch import Pace, Profile
from advisor.model.watch import BusyLine, Phase, Place, WatchedStep, WatchRun

# The first steps pay for lazy set-up, tuning and the allocator's growth. A short run can spare only one.
WARM_UP_STEPS = 3
FEWEST_FOR_GROWTH = 12
FEWEST_LINE_SAMPLES = 4
# The driver's figure for GPU use looks back up to a second.
UTILISATION_LAG_SECONDS = 1.0
FEWEST_GPU_SAMPLES = 4

_LOADS = re.compile(
    r"(^|_)(load|read|fetch|decode|augment|preprocess|getitem|iter|next|batches|data)"
    r"|^(get|make|sample|build|create|prepare|random|slow)_?(mini)?batch|^batch(_gen\w*)?$"
)
_DOES_MORE = re.compile(r"train|step|epoch|main|eval|test|valid|log|save|run|predict")


def profile_of(run: WatchRun) -> Profile | None:
    steps = tuple(step for step in run.steps if step.training) or run.steps
    if not steps:
        return None
    steady = steps[WARM_UP_STEPS if len(steps) >= 3 * WARM_UP_STEPS else 1 :]
    return Profile(
        run=run,
        steps=steps,
        pace=_pace(steady, run.busy_lines),
        pulls=_pulls(run.steps),
        shapes=tuple(shape for shape, _ in Counter(step.shape for step in steps if step.shape).most_common()),
        tensor_growth_bytes=_lasting_growth([step.tensor_bytes for step in steady]),
        host_growth_bytes=_lasting_growth(_host_levels(steps)[len(steps) - len(steady) :]),
        gpu_use_percent=_gpu_use(run),
    )


def _pace(steady: Sequence[WatchedStep], busy_lines: Sequence[BusyLine]) -> Pace | None:
    """Means, not medians: workers deliver in bursts, so that most steps wait for nothing and a few wait for long."""
    usual = sorted([step for step in steady if not step.compilations] or steady, key=lambda step: step.seconds)
    if len(usual) >= 10:
        usual.pop()  # One hiccup of the computer must not decide the picture.
    if not any(step.seconds for step in usual):
        return None
    phases = {phase: fmean(step.phases.get(phase, 0.0) for step in usual) for phase in Phase}
    has_loader = any(step.fetches for step in usual)
    loading = [] if has_loader else [line for line in busy_lines if _loads_data(line.place)]
    if sum(line.samples for line in loading) < FEWEST_LINE_SAMPLES:
        loading = []
    by_hand_seconds = phases[Phase.OTHER] * min(1.0, sum(line.share for line in loading))
    phases[Phase.DATA] += by_hand_seconds
    phases[Phase.OTHER] -= by_hand_seconds
    return Pace(
        steps=len(usual),
        phases=phases,
        restart_seconds=fmean(min(step.restart_seconds, step.phases.get(Phase.DATA, 0.0)) for step in usual),
        sees_loading=has_loader or bool(loading),
        loading_line=loading[0] if loading else None,
    )


def _loads_data(place: Place) -> bool:
    name = place.function.lower()
    return bool(_LOADS.search(name)) and not _DOES_MORE.search(name)


def _pulls(steps: Sequence[WatchedStep]) -> tuple[tuple[Place, float], ...]:
    """The median over the steps of one kind, so that a summary printed once an epoch does not count."""
    most: dict[Place, float] = defaultdict(float)
    for training in (True, False):
        alike = [step for step in steps if step.training is training]
        counts = [{pull.place: pull.count / max(1, step.backwards) for pull in step.pulls} for step in alike]
        for place in {place for count in counts for place in count} if len(alike) >= 3 else ():
            most[place] = max(most[place], median(count.get(place, 0.0) for count in counts))
    return tuple(sorted(((p, n) for p, n in most.items() if n), key=lambda pull: (-pull[1], pull[0].line)))


def _host_levels(steps: Sequence[WatchedStep]) -> list[int | None]:
    """The watcher leaves out a reading only while memory is level, so the last one stands for it."""
    last = None
    return [last := step.host_bytes or last for step in steps]


def _lasting_growth(readings: Sequence[int | None]) -> float | None:
    """The least growth from one quarter of the run to the next. Medians pass over the allocator's lumps."""
    known = [reading for reading in readings if reading is not None]
    if len(known) < FEWEST_FOR_GROWTH:
        return None
    size = len(known) // 4
    levels = [median(known[start : start + size]) for start in range(len(known) - 4 * size, len(known), size)]
    return max(0.0, min(later - earlier for earlier, later in pairwise(levels)) / size)


def _gpu_use(run: WatchRun) -> float | None:
    if run.gpu is None or run.steady_window is None:
        return None
    start, end = run.steady_window
    uses = [
        sample.utilisation_percent
        for sample in run.gpu.samples
        if sample.utilisation_percent is not None and start + UTILISATION_LAG_SECONDS <= sample.seconds <= end
    ]
    return fmean(uses) if len(uses) >= FEWEST_GPU_SAMPLES else None
