"""Runs our code around a call of the script's.

A hook must never change what the script does. Its own errors are swallowed and reported as a blind spot, and
torch.compile neither traces nor compiles it.
"""

import functools
from threading import get_ident
from typing import Any, Callable, Container, Optional

from .timeline import Timeline

FAILED = object()
# How far the script's own frame is from that of a `before` function.
CALLER_DEPTH = 2
# What `before` returns when `after` has nothing to do unless the call fails.
ONLY_TIMED = object()

Before = Callable[[Any, Any], object]
After = Callable[[Any, Any], None]


class Wrapper:
    def __init__(self, torch: Any, timeline: Timeline, note: Callable[..., None]) -> None:
        self._timeline = timeline
        self._note = note
        self._thread = get_ident()
        self._set_frame_hook: Any = None
        compiler, utilities = getattr(torch, "compiler", None), torch._utils
        self._tracing = getattr(compiler, "is_dynamo_compiling", None) or getattr(utilities, "is_compiling", bool)

    def wrap(
        self,
        original: Any,
        deaf: Container[str],
        before: Optional[Before],
        phase: Optional[str] = None,
        after: Optional[After] = None,
    ) -> Any:
        """Outside the `deaf` phases, `before` gets (args, kwargs).

        Unless it returns false or None, the call's time goes to `phase`, and `after` gets the args with the result or
        FAILED.

        The hook is one long function because, with cold caches, each further call shows in the time of a step.
        """
        timeline = self._timeline
        # Every layer's call passes through the hook, and pays for each variable that it closes over.
        rest = self, before, phase, after

        @functools.wraps(original)
        def hook(*args: Any, **kwargs: Any) -> Any:
            if (timeline.compiles and rest[0]._tracing()) or timeline.phase in deaf:
                return original(*args, **kwargs)
            wrapper, before, phase, after = rest
            if get_ident() != wrapper._thread:
                return original(*args, **kwargs)
            outer, follows = timeline.phase, None
            frame_hook = wrapper._set_frame_hook(None) if timeline.compiles else None
            try:
                follows = before is None or before(args, kwargs)
                if follows and phase:
                    timeline.switch(phase)
            except Exception as error:
                wrapper._failed(error)
            if frame_hook is not None:
                wrapper._set_frame_hook(frame_hook)
            if not follows:
                return original(*args, **kwargs)
            result = FAILED
            try:
                result = original(*args, **kwargs)
                return result
            finally:
                frame_hook = wrapper._set_frame_hook(None) if timeline.compiles else None
                try:
                    if phase:
                        timeline.switch(outer)
                    if (follows is not ONLY_TIMED or result is FAILED) and after:
                        after(args, result)
                except Exception as error:
                    wrapper._failed(error)
                if frame_hook is not None:
                    wrapper._set_frame_hook(frame_hook)

        return hook

    def compiler_used(self, torch: Any) -> None:
        self._set_frame_hook = torch._C._dynamo.eval_frame.set_eval_frame

    def _failed(self, error: Exception) -> None:
        self._note(hook_error="{}: {}".format(type(error).__name__, error)[:200])
