"""Stops the script before it writes, replaces or deletes a checkpoint.

Nothing is redirected, since a script that believes it has saved goes on to delete older checkpoints.
"""

import builtins
import functools
import glob
import io
import os
import re
import shutil
import subprocess
import sys
from typing import Any, Callable, Dict, Optional, Set, Tuple

from . import checkpoints, places
from .imports import when_imported

Stop = Callable[[str, Optional[str]], None]

# Module, function, and where its destination is. These write from C++ or Rust, or touch other files first.
_LIGHTNING_IO = ("TorchCheckpointIO.save_checkpoint", 2, "path")
SAVERS = (
    ("torch.serialization", "save", 1, "f"),
    ("torch", "_C.ScriptModule.save", 1, "filename"),
    ("torch", "_C.ScriptModule._save_for_mobile", 1, "filename"),
    ("torch", "_C.PyTorchFileWriter.__init__", 1, "file_name"),
    ("torch.export", "save", 1, "f"),
    ("safetensors", "serialize_file", 1, "filename"),
    ("safetensors._safetensors_rust", "serialize_file", 1, "filename"),
    ("lightning.fabric.plugins.io.torch_io", *_LIGHTNING_IO),
    ("lightning_fabric.plugins.io.torch_io", *_LIGHTNING_IO),
    ("transformers.modeling_utils", "PreTrainedModel.save_pretrained", 1, "save_directory"),
    ("peft.peft_model", "PeftModel.save_pretrained", 1, "save_directory"),
    ("diffusers.models.modeling_utils", "ModelMixin.save_pretrained", 1, "save_directory"),
)
# What these write are caches and downloads, which they may replace at will.
_CACHE_KEEPERS = ("torch._inductor", "torch._functorch", "torch.hub", "triton", "numba", "huggingface_hub", "datasets.")
_FILE_COMMANDS = re.compile(r"(^|[\s;&|/\\])(rm|mv|cp|rsync|del|erase|rd|rmdir|move|copy|xcopy|ren)(\.exe)?\s|>")
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_TRUNC | os.O_APPEND


def _path(value: Any) -> Optional[str]:
    """None for a buffer or a file descriptor."""
    return os.path.realpath(os.fsdecode(value)) if isinstance(value, (str, bytes, os.PathLike)) else None


class Guard:
    def __init__(self, stop: Stop, has_started: Callable[[], bool]) -> None:
        self._stop = stop
        self._has_started = has_started
        self._created: Set[str] = set()
        self._checks: Dict[str, Callable[..., None]] = {
            "open": self._opening,
            "os.rename": self._renaming,
            "os.remove": self._removing,
            "os.truncate": self._removing,
            "shutil.rmtree": self._removing,
            "os.system": self._running,
            "subprocess.Popen": lambda _program, command, *_: self._running(command),
        }

    def install(self) -> None:
        if sys.version_info >= (3, 9):
            sys.addaudithook(functools.partial(audit, self._checks))
        else:
            self._wrap_file_functions()
        for module, name, position, keyword in SAVERS:
            check = functools.partial(self._saving, position, keyword)
            when_imported(module, functools.partial(precede, name=name, check=check))
        when_imported("h5py", functools.partial(precede, name="File.__init__", check=self._opening_hdf5))

    def _wrap_file_functions(self) -> None:
        """Before Python 3.9, not every file operation is audited."""

        def opening(file: Any = None, mode: str = "r", *_: Any, **__: Any) -> None:
            self._opening(file, mode, os.O_WRONLY if set(mode) & set("wax+") else 0)

        for owner, name, check in (
            (builtins, "open", opening),
            (io, "open", opening),
            (os, "open", lambda path, flags, *_, **__: self._opening(path, None, flags)),
            (os, "rename", self._renaming),
            (os, "replace", self._renaming),
            (os, "remove", self._removing),
            (os, "unlink", self._removing),
            (os, "truncate", self._removing),
            (os, "system", self._running),
            (shutil, "rmtree", self._removing),
        ):
            precede(owner, name, check)
            # Like a built-in function, a partial does not become a method when pathlib puts it in a class.
            setattr(owner, name, functools.wraps(getattr(owner, name))(functools.partial(getattr(owner, name))))
        precede(subprocess, "Popen.__init__", lambda _self, args=None, *_, **__: self._running(args))

    def _saving(self, position: int, keyword: str, *args: Any, **kwargs: Any) -> None:
        target = args[position] if len(args) > position else kwargs.get(keyword)
        # Saving into memory is harmless, and is how torch pickles a tensor.
        path = _path(target) or _path(getattr(target, "name", None))
        if path:
            self._refuse(path)

    def _opening(self, file: Any, _mode: Any, flags: int) -> None:
        path = _path(file) if flags & _WRITING else None
        if path and not os.path.isdir(path):
            self._writing(path)

    def _opening_hdf5(self, _self: Any, name: Any = None, mode: Optional[str] = "r", *_: Any, **__: Any) -> None:
        self._opening(name, mode, 0 if mode == "r" else os.O_RDWR)

    def _writing(self, path: str) -> None:
        if os.path.exists(path):
            self._removing(path)
        elif self._has_started() and checkpoints.looks_new_checkpoint(path):
            # Before any model has run, such a file is a download.
            self._refuse(path)
        else:
            self._created.add(path)

    def _renaming(self, src: Any, dst: Any, *_: Any, **__: Any) -> None:
        self._removing(src)
        path = _path(dst)
        if path:
            self._writing(path)

    def _removing(self, path: Any, *_: Any, **__: Any) -> None:
        real = _path(path)
        found = real and checkpoints.checkpoint_in(real, self._created)
        if found:
            self._refuse(found)

    def _running(self, command: Any) -> None:
        """Other programs are beyond our reach, so a shell's file command that names a checkpoint is not started."""
        words = command if isinstance(command, (list, tuple)) else [command]
        line = " ".join(os.fsdecode(word) for word in words if isinstance(word, (str, bytes, os.PathLike)))
        if _FILE_COMMANDS.search(line):
            for quoted, single, bare in re.findall(r""""([^"]+)"|'([^']+)'|([^\s;&|>]+)""", line):
                for path in glob.glob(os.path.expanduser(quoted or single or bare)):
                    self._removing(path)

    def _refuse(self, path: str) -> None:
        for frame in places.outward(sys._getframe()):
            if places.is_users(frame.f_code.co_filename):
                break
            if str(frame.f_globals.get("__name__")).startswith(_CACHE_KEEPERS):
                return
        self._stop("checkpoint", os.path.basename(path))


def audit(checks: Dict[str, Callable[..., None]], event: str, arguments: Tuple[Any, ...]) -> None:
    if event in checks:
        checks[event](*arguments)


def precede(module: Any, name: str, check: Callable[..., None]) -> None:
    """Have `check` see the arguments of each call first. A release that lacks the function is left alone."""
    owner = module
    *parents, last = name.split(".")
    for parent in parents:
        owner = getattr(owner, parent, None)
    original = getattr(owner, last, None)
    if original is None:
        return

    @functools.wraps(original)
    def checked(*args: Any, **kwargs: Any) -> Any:
        check(*args, **kwargs)
        return original(*args, **kwargs)

    setattr(owner, last, checked)
