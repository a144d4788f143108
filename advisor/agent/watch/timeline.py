"""Gives every moment of a step to exactly one phase, takes the readings at its end, and reports the steps."""

import functools
import os
import threading
from collections import deque
from time import perf_counter
from typing import Any, Callable, Optional, Tuple

from . import memory
from .gpu_clock import GpuClock
from .ledger import END, GRAPHS_COMPILED, OTHER, Ledger

# Quick steps are left to the lookout's thread, which can work while the script is inside one of torch's operations.
SEND_SECONDS = 0.5
STEPS_SENT_AT_ONCE = 3
# A quarter of the least growth in one step that counts as a leak.
LEVEL_BYTES = 2**18
# Asking the system for our memory is the dearest reading. While memory is level, each lasts twice as many steps as the
# one before, up to these limits.
READING_LASTS_STEPS = 8
READING_LASTS_SECONDS = 0.2


class Timeline:
    """Phases nest, as when Lightning runs forward and backward inside the optimizer's step. The innermost counts."""

    def __init__(self, torch: Any, events: Any) -> None:
        self.tape: Any = []
        self.phase = OTHER
        self.has_begun = False
        self.reported = 0
        self.on_gpu = False
        self.has_left_cpu = False
        self.compiles = False
        self.graphs = memory.Graphs()
        self.ledger = Ledger()
        self._on_switch: Optional[Callable[[str], None]] = self._switched_first
        # Python 3.6 cannot say when it has forked.
        self.may_be_forked = not hasattr(os, "register_at_fork")
        self._torch = torch
        self._events = events
        self._device: Any = None
        self._clock: Optional[GpuClock] = None
        self._host_bytes = 0
        self._host_due_step = 0
        self._host_lasts_steps = 1
        self._host_due_at = 0.0
        self._compiler_counters: Any = None
        self._sent_at = self._send_due_at = self._gpu_times_sent_at = 0.0
        self._sending = threading.RLock()

    def switch(self, phase: str) -> None:
        ended, self.phase = self.phase, phase
        self.tape.append((ended, perf_counter()))
        if self._on_switch:
            self._on_switch(ended)

    def use_device(self, device: Any) -> None:
        if device != self._device:
            self._device, self.on_gpu = device, device.type != "cpu"
            backend = getattr(self._torch, device.type, None) if device.type in ("cuda", "xpu") else None
            self._clock = GpuClock(backend, device) if hasattr(backend, "Event") else None
            self._on_switch = functools.partial(self._ask_clock, "mark") if self._clock else None

    def close_step(self, training: Optional[bool], summary: Tuple[Any, ...] = ()) -> None:
        """Ends the step at the last switch. With None for `training`, it is not reported."""
        tape, now = self.tape, perf_counter()
        if self.compiles:
            tape.append((GRAPHS_COMPILED, self._compiler_counters.get("stats", {}).get("unique_graphs", 0)))
        if self.on_gpu:
            self._read_gpu(training, now)
        if self.reported >= self._host_due_step or now > self._host_due_at:
            self._read_host(now)
        tape.append((END, (training, self.graphs.alive(), summary)))
        if training is not None:
            self.reported += 1
        if now > self._send_due_at:
            self.send_steps()
        tape.append((None, perf_counter()))

    def send_steps(self, if_older_seconds: float = 0.0) -> None:
        """Any thread may call this."""
        if perf_counter() - self._sent_at < if_older_seconds:
            return
        with self._sending:
            written = self.tape[:]
            del self.tape[: len(written)]
            steps = self.ledger.read(written)
            if steps:
                self._events.emit("steps", steps=steps)
                self._sent_at = perf_counter()
                if self.reported >= STEPS_SENT_AT_ONCE:
                    self._send_due_at = self._sent_at + SEND_SECONDS

    def finish(self) -> None:
        self._ask_clock("wait")
        self.send_steps()
        self._send_gpu_times()

    def compiler_used(self, utilities: Any) -> None:
        self.compiles, self._compiler_counters = True, getattr(utilities, "counters", {})

    def forked(self) -> None:
        """Nothing reads the tape in a child, so it must not grow there."""
        self.may_be_forked = True
        self.tape = deque(maxlen=0)

    def _read_gpu(self, training: Optional[bool], now: float) -> None:
        self.tape.extend(memory.device_bytes(self._torch, self._device).items())
        self._ask_clock("close_step", None if training is None else self.reported)
        if self.reported < STEPS_SENT_AT_ONCE or now - self._gpu_times_sent_at > SEND_SECONDS:
            self._send_gpu_times()

    def _read_host(self, now: float) -> None:
        host_bytes = memory.host_bytes()
        self.tape.append(("host_bytes", host_bytes))
        is_level = abs((host_bytes or 0) - self._host_bytes) < LEVEL_BYTES
        self._host_bytes = host_bytes or 0
        self._host_lasts_steps = min(2 * self._host_lasts_steps, READING_LASTS_STEPS) if is_level else 1
        self._host_due_step = self.reported + self._host_lasts_steps
        self._host_due_at = now + READING_LASTS_SECONDS

    def _switched_first(self, _ended: str) -> None:
        self.has_begun, self._on_switch = True, None
        self._events.emit("first-work")

    def _send_gpu_times(self) -> None:
        self._gpu_times_sent_at = perf_counter()
        times = self._ask_clock("finished_steps")
        if times:
            self._events.emit("gpu-times", times=times)

    def _ask_clock(self, method: str, *args: Any) -> Any:
        if self._clock is None:
            return None
        try:
            return getattr(self._clock, method)(*args)
        except RuntimeError:  # Some devices cannot time events. A faulty one fails in the script's own next call.
            self._clock = None
            return None
