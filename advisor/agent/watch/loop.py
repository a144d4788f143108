"""Finds the steps of a loop from the calls that it makes.

A training step ends with the last optimizer's update or, when there is no optimizer, with the backward pass. An
inference step ends when the next batch is fetched or a model is called again, unless that call carries on a sequence.

Only what decides where a step ends is worked out here. The rest goes on the tape, for the ledger.
"""

import os
import weakref
from typing import Any, Callable, Dict, Optional, Set, Tuple

from . import workload
from .identity import identity
from .ledger import BACKWARD, COPY, DATA, FORWARD, GRADIENT_USE, OPTIMIZER, OTHER, RESTART, GradientUse
from .timeline import Timeline
from .wrapper import FAILED, ONLY_TIMED

# After so many backward passes without an update, the optimizer is compiled or unused, and each pass is a step.
MOST_ACCUMULATED = 64
MOST_WITHOUT_LEAD = 16
# The longest sequence that a recurrent model is expected to read before its backward pass.
MOST_RECURRENT_CALLS = 1000
# A script that has an optimizer may evaluate before it trains, so it gets this many times the steps to begin.
EVALUATION_ALLOWANCE = 10
# The model is described in each of the first steps of a kind, in case it is moved or cast after a trial call.
DESCRIBED_STEPS = 2


class Loop:
    """The wrapper calls a method before a call of the script's, and its `*_ended` method after it."""

    def __init__(self, torch: Any, events: Any, steps: int, stop: Callable[[str], None]) -> None:
        self.timeline = Timeline(torch, events)
        self.deaf_to_models: Set[str] = {DATA, BACKWARD}
        self.deaf_to_copies: Set[str] = {DATA, COPY, FORWARD, BACKWARD, OPTIMIZER}
        self._torch = torch
        self._tensor = torch.Tensor
        self._jit_tracing = torch._C._get_tracing_state
        self._detects_anomalies = torch.is_anomaly_enabled
        self._events = events
        self._wanted = steps
        self._most_reported = steps * EVALUATION_ALLOWANCE
        self._stop = stop
        self._pid = os.getpid()
        self._counts = {True: 0, False: 0}
        self._optimizers: "weakref.WeakSet[Any]" = weakref.WeakSet()
        self._has_optimizer = False
        self._used_optimizers: "weakref.WeakSet[Any]" = weakref.WeakSet()
        self._lead_optimizer: Callable[[], Any] = lambda: None
        self._updates_seen = True
        self._trains = self._may_train = False
        self._trains_in_eval_mode = False
        self._known: Dict[int, Tuple[type, bool]] = {}
        self._kinds_of_loss: Set[type] = set()
        self._is_describing = True
        self._notes: Dict[str, Any] = {}
        self._fresh_iterators: Set[int] = set()
        self._batch: Optional[workload.Batch] = None
        # Of the step that is open.
        self._models: Dict[int, Any] = {}
        self._running: Any = None
        self._shape: Any = None
        self._fetches = self._backwards = self._repeats = 0
        self._records_gradients = self._expects_backward = False
        self._eval_mode = True
        self._gradient_use: Optional[GradientUse] = None

    @property
    def has_started(self) -> bool:
        return bool(self.timeline.reported or self._models or self._trains)

    def note(self, **notes: Any) -> None:
        changed = {name: value for name, value in notes.items() if self._notes.get(name) != value}
        if changed:
            self._notes.update(changed)
            self._events.emit("notes", **changed)

    def optimizer_made(self, optimizer: Any) -> None:
        self._optimizers.add(optimizer)
        self._has_optimizer = self._may_train = True

    def open_loader(self, _args: Any, _kwargs: Any) -> bool:
        self._end_inference_step()
        return True

    def loader_opened(self, args: Any, iterator: Any) -> None:
        loader = args[0]
        if not self._counts[True]:
            self.note(loader_workers=loader.num_workers)
        if loader.num_workers and iterator is not FAILED:
            self.timeline.tape.append((RESTART, None))
            self._fresh_iterators.add(id(iterator))

    def fetch(self, _args: Any, _kwargs: Any) -> object:
        if self._models:
            self._end_inference_step()
        self._fetches += 1
        return True if self._fresh_iterators else ONLY_TIMED

    def fetch_ended(self, args: Any, batch: Any) -> None:
        if batch is FAILED:
            self._fetches -= 1
        # Workers start before the first batch of each epoch, and are shut down after the last.
        is_first = self._fresh_iterators and id(args[0]) in self._fresh_iterators
        if is_first or (batch is FAILED and hasattr(args[0], "_workers")):
            self._fresh_iterators.discard(id(args[0]))
            self.timeline.tape.append((RESTART, None))

    def forward(self, args: Any, kwargs: Any) -> object:
        """A call of a whole model or a loss is timed, and that of a layer is not."""
        model = args[0]
        if self._is_describing:
            if workload.autocast_is_on(self._torch):
                self.note(autocast=True)
            if self.timeline.phase == FORWARD:
                return False
        if type(model) in self._kinds_of_loss:
            return ONLY_TIMED
        # Under torch.jit.trace, whatever we asked of a tensor would become part of the trace.
        if self._jit_tracing():
            return False
        key = identity(model)
        kind, is_model = self._known.get(key, (None, False))
        if kind is not type(model):
            is_model = self._meet(model)
        if not is_model:
            return ONLY_TIMED
        if key in self._models and not self._carries_on(model, (args[1:], kwargs)):
            self._end_inference_step()
        self._models[key] = self._running = model
        if kwargs and workload.passes_cache(kwargs):
            self.note(keeps_cache=True)
        if self._shape is None:
            if len(args) > 1 and type(args[1]) is self._tensor and not self._is_describing:
                self._shape = None if getattr(args[1], "is_nested", False) else args[1].shape
            else:
                self._find_batch((args[1:], kwargs))
        return True

    def forward_ended(self, args: Any, output: Any) -> None:
        model = args[0]
        if model is not self._running:
            return
        training = getattr(model, "training", True)
        if training:
            self._eval_mode = False
        node = output.grad_fn if type(output) is self._tensor else workload.node_of(self._torch, output)
        if node is None:
            return
        if not (self._records_gradients or self._backwards):
            self.timeline.graphs.tag(node)
        self._records_gradients = True
        if training or self._trains_in_eval_mode:
            self._expects_backward = True
        if not (self._expects_backward and self._may_train):
            if not self._gradient_use:
                self._gradient_use = GradientUse()
                self.timeline.tape.append((GRADIENT_USE, self._gradient_use))
            node.register_hook(self._gradient_use)

    def backward(self, args: Any, kwargs: Any) -> object:
        self._trains = self._may_train = True
        self._backwards += 1
        if self._detects_anomalies():
            self.timeline.tape.append(("anomaly_detection", True))
        if self._records_gradients:
            self._trains_in_eval_mode |= not self._expects_backward
        elif self._backwards == 1:
            node = workload.node_of(self._torch, args[0] if args else kwargs.get("tensors"))
            if node is not None:
                self.timeline.graphs.tag(node)
        if self._backwards >= MOST_ACCUMULATED:
            self._updates_seen = False
        return ONLY_TIMED if self._has_optimizer and self._updates_seen else True

    def backward_ended(self, _args: Any, result: Any) -> None:
        if result is not FAILED:
            self._end_step(True)

    def update_ended(self, args: Any, result: Any) -> None:
        if not self._updates_seen or result is FAILED:
            return
        optimizer = args[0]
        # Of several optimizers the last to join ends the step, unless it has stopped taking part.
        if self._lead_optimizer() is not optimizer:
            if optimizer in self._used_optimizers and self._backwards < MOST_WITHOUT_LEAD:
                return
            self._used_optimizers.add(optimizer)
            self._lead_optimizer = weakref.ref(optimizer)
        if self._backwards or self._models:
            self._trains = True
            self._end_step(True)

    def script_ended(self) -> None:
        """The last inference step has no next one to end it."""
        if self._is_inference_step() and os.getpid() == self._pid:
            self._end_step(False, may_stop=False)

    def _meet(self, called: Any) -> bool:
        if isinstance(called, self._torch.nn.modules.loss._Loss):
            self._kinds_of_loss.add(type(called))
        is_model = workload.is_model(self._torch, called)
        self._known[identity(called)] = type(called), is_model
        return is_model

    def _find_batch(self, inputs: Any) -> None:
        batch = next(workload.tensors_in(self._torch, inputs), None)
        if batch is not None and not getattr(batch, "is_nested", False):
            self._shape = tuple(map(int, batch.shape))
            self._batch = batch.dtype, batch.device

    def _carries_on(self, model: Any, inputs: Any) -> bool:
        """A recurrent model in training is handed its own last state, once for each item of a sequence."""
        self._repeats += 1
        may = self._expects_backward and getattr(model, "training", True) and self._repeats < MOST_RECURRENT_CALLS
        return bool(may) and workload.node_of(self._torch, inputs) is not None

    def _is_inference_step(self) -> bool:
        waiting = self._backwards or (self._expects_backward and self._may_train) or self.timeline.phase == OPTIMIZER
        return bool(self._models) and not waiting

    def _end_inference_step(self) -> None:
        if self._is_inference_step():
            self.timeline.switch(self.timeline.phase)
            self._end_step(False)

    def _end_step(self, training: bool, may_stop: bool = True) -> None:
        timeline = self.timeline
        if timeline.may_be_forked and os.getpid() != self._pid:
            self._stop("other-process")
        count = self._counts[training] = self._counts[training] + 1
        if count <= DESCRIBED_STEPS and (training or not self._counts[True]):
            self._describe(training)
            self._choose_what_to_hear(is_described=count == DESCRIBED_STEPS)
        summary = self._shape, self._fetches, self._backwards, self._records_gradients, self._eval_mode
        self._models.clear()
        self._running = self._shape = self._gradient_use = None
        self._fetches = self._backwards = self._repeats = 0
        self._records_gradients = self._expects_backward = False
        self._eval_mode = True
        timeline.close_step(training if count <= self._most_reported else None, summary)
        if count >= self._wanted and may_stop and (training or self._has_evaluated_enough(count)):
            self._stop("enough")

    def _choose_what_to_hear(self, is_described: bool) -> None:
        self._is_describing = not is_described
        # Layers are listened to only at first, for an autocast that starts inside the model.
        (self.deaf_to_models.add if is_described else self.deaf_to_models.discard)(FORWARD)
        stays_on_cpu = is_described and not (self.timeline.on_gpu or self.timeline.has_left_cpu)
        (self.deaf_to_copies.add if stays_on_cpu else self.deaf_to_copies.discard)(OTHER)

    def _has_evaluated_enough(self, steps: int) -> bool:
        return not self._trains and steps >= self._wanted * (EVALUATION_ALLOWANCE if self._has_optimizer else 1)

    def _describe(self, training: bool) -> None:
        torch = self._torch
        groups = [group for optimizer in self._optimizers for group in optimizer.param_groups] if training else []
        weights = (weight for group in groups for weight in group["params"])
        batch = None if self._shape is None else self._batch
        model = workload.describe_model(torch, list(self._models.values()), weights, batch)
        self.note(**model, **workload.describe_switches(torch))
        if model["device"]:
            device = torch.device(model["device"])
            self.timeline.use_device(device)
            self.note(**workload.describe_card(torch, device))
