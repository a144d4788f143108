"""Wraps the few torch functions that mark out a loop."""

import functools
import os
from typing import Any, Dict

from . import compiler
from .guard import audit
from .identity import keep_tensor_hashes_from_the_guard, tensor_hash
from .imports import when_imported
from .ledger import BACKWARD, CACHE_EMPTIED, COPY, DATA, FORWARD, OPTIMIZER
from .loop import Loop
from .transfers import Transfers
from .wrapper import FAILED, Wrapper

READS = ("item", "tolist", "numpy", "__bool__", "__float__", "__int__")


class Hooks:
    def __init__(self, torch: Any, loop: Loop) -> None:
        self._torch = torch
        self._loop = loop
        self._wrapper = Wrapper(torch, loop.timeline, loop.note)
        self._wrap = self._wrapper.wrap
        self._tensor_hooks: Dict[str, Any] = {}

    def install(self) -> None:
        torch, loop = self._torch, self._loop
        loading = torch.utils.data.dataloader
        self._patch(torch.nn.Module, "__call__", loop.deaf_to_models, loop.forward, FORWARD, loop.forward_ended)
        self._patch(loading.DataLoader, "__iter__", {DATA}, loop.open_loader, DATA, loop.loader_opened)
        self._patch(loading._BaseDataLoaderIter, "__next__", {DATA}, loop.fetch, DATA, loop.fetch_ended)
        self._patch(torch.autograd, "backward", {DATA, BACKWARD}, loop.backward, BACKWARD, loop.backward_ended)
        self._patch(torch.optim.Optimizer, "__init__", (), None, None, self._optimizer_made)
        self._patch(torch.cuda, "empty_cache", (), self._cache_emptied)
        transfers = Transfers(torch, loop.timeline)
        not_the_users = {DATA, BACKWARD, OPTIMIZER}
        for name in READS:
            self._patch_tensor(name, not_the_users, transfers.read)
        self._patch_tensor("cpu", not_the_users, transfers.cpu)
        self._patch_tensor("to", loop.deaf_to_copies, transfers.to, COPY)
        self._patch_tensor("cuda", {COPY, FORWARD, *not_the_users}, transfers.cuda, COPY)
        keep_tensor_hashes_from_the_guard(torch.Tensor)
        if hasattr(torch, "compile"):
            self._watch_compiler()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=loop.timeline.forked)

    def _patch(self, owner: Any, name: str, *how: Any) -> None:
        setattr(owner, name, self._wrap(getattr(owner, name), *how))

    def _patch_tensor(self, name: str, *how: Any) -> None:
        original = getattr(self._torch.Tensor, name)
        self._patch(self._torch.Tensor, name, *how)
        hook = self._tensor_hooks[name] = getattr(self._torch.Tensor, name)
        # The weights of a lazy layer allow only the methods that they listed before we came.
        allowed = getattr(getattr(self._torch.nn.parameter, "UninitializedTensorMixin", None), "_allowed_methods", [])
        if any(method is original for method in allowed):
            allowed.append(hook)

    def _watch_compiler(self) -> None:
        original = self._torch.compile

        @functools.wraps(original)
        def compile(*args: Any, **kwargs: Any) -> Any:
            compiled = original(*args, **kwargs)
            model = args[0] if args else kwargs.get("model")
            # A compiled module is seen like any other. Without a model, this was a decorator that comes back here.
            if model is None or isinstance(compiled, self._torch.nn.Module):
                return compiled
            return self._wrap(
                compiled,
                {DATA, FORWARD, BACKWARD, OPTIMIZER},
                lambda args, kwargs: self._loop.forward((compiled, *args), kwargs),
                FORWARD,
                lambda _, output: self._loop.forward_ended((compiled,), output),
            )

        self._torch.compile = compile
        when_imported("torch._dynamo", self._compiler_loaded)

    def _compiler_loaded(self, dynamo: Any) -> None:
        """Every optimizer loads the compiler. Minding it costs time in each hook, so that waits until it is used."""
        compiler.never_compile(dynamo, (self._wrap(bool, (), None), audit, tensor_hash))
        compiler.pass_for_built_in(dynamo, self._tensor_hooks)
        compiler.when_used(dynamo, self._compiler_used)

    def _compiler_used(self, *_: Any, **__: Any) -> None:
        self._wrapper.compiler_used(self._torch)
        self._loop.timeline.compiler_used(self._torch._dynamo.utils)

    def _optimizer_made(self, args: Any, result: Any) -> None:
        """Wrapping the class's step from here works in every release; the optimizer's own hooks came with 2.0."""
        if result is FAILED:
            return
        kind, loop = type(args[0]), self._loop
        loop.optimizer_made(args[0])
        if not getattr(kind.step, "watched_by_gpu_advisor", False):
            self._patch(kind, "step", {DATA, BACKWARD, OPTIMIZER}, None, OPTIMIZER, loop.update_ended)
            kind.step.watched_by_gpu_advisor = True

    def _cache_emptied(self, _args: Any, _kwargs: Any) -> None:
        self._loop.timeline.tape.append((CACHE_EMPTIED, None))
