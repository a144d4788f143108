"""Under the watcher, torch.compile and torch.export make the graphs that they make without it."""

import subprocess
import sys

import pytest

START = """
import sys
import torch
from torch._dynamo.utils import counters

model = torch.nn.Linear(2, 1)
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)

def train(steps):
    for _ in range(steps):
        model(torch.ones(1, 2)).sum().backward()
        optimizer.step()

def say(*words):
    print("said", *words, file=sys.stderr)

train(3)
"""

CALLS = """
class Image(torch.Tensor):
    pass

class Volume(torch.Tensor):
    def to(self, *args):
        return super().to(*args)

class Doubling(torch.overrides.TorchFunctionMode):
    def __torch_function__(self, function, types, args=(), kwargs=None):
        result = function(*args, **(kwargs or {}))
        return result * 2 if function is torch.Tensor.to else result

class Layer(torch.nn.Module):
    def __call__(self, x):
        return super().__call__(x)

    def forward(self, x):
        return x.to(torch.half) + 1

def in_a_mode(x):
    with Doubling():
        return x.to(torch.half).cpu()

image, volume = torch.ones(2).as_subclass(Image), torch.ones(2).as_subclass(Volume)
layer, scales = Layer(), {model.weight: 2}
calls = {
    "own __call__": lambda x: layer(x),
    "unbound": lambda x: torch.Tensor.cpu(torch.Tensor.to(x, torch.half)) + 1,
    "unbound item": lambda x: x + torch.Tensor.item(x.sum()),
    "weight": lambda x: x + model.weight.to(torch.half),
    "numpy": lambda x: x + torch.from_numpy(x.numpy()),
    "branch": lambda x: x + 1 if x.sum() > 0 else x,
    "subclass": lambda x: x + image.to(torch.half).cpu(),
    "subclass with its own to": lambda x: x + volume.to(torch.half),
    "mode": in_a_mode,
    "weight as a key": lambda x: x * scales[model.weight],
    "hash": lambda x: x * (hash(x) % 16),
}

class Net(torch.nn.Module):
    def forward(self, x):
        return call(x)

for name, call in calls.items():
    torch._dynamo.reset()
    counters.clear()
    try:
        trace(Net(), torch.ones(2))
    except Exception as error:
        say(name, "fails with", type(error).__name__)
    else:
        say(name, sorted(counters["stats"].items()), sum(counters["graph_break"].values()), "breaks")
"""


@pytest.fixture
def said(run_script, tmp_path):
    """What a script says, once it is known to say the same watched and plain."""

    def compare(source):
        run = run_script(START + source, steps=1000)
        plain = subprocess.run([sys.executable, "train.py"], cwd=tmp_path, capture_output=True, text=True, check=True)
        watched, unwatched = (
            [line for line in output.splitlines() if line.startswith("said")] for output in (run.output, plain.stderr)
        )
        assert watched == unwatched
        assert run.workload.hook_error is None
        return watched

    return compare


@pytest.mark.parametrize(
    ("before", "trace"),
    [
        ("", "torch.compile(net, backend='eager')(x)"),
        ("", "torch.compile(net, backend='eager', fullgraph=True)(x)"),
        ("torch.set_default_device('cpu')", "torch.compile(net, backend='eager')(x)"),
        ("", "torch.export.export(net, (x,), strict=True)"),
        ("", "torch.export.export(net, (x,), strict=False)"),
    ],
)
def test_a_wrapped_call_is_traced_like_the_original(said, monkeypatch, before, trace):
    monkeypatch.setenv("PYTHONWARNINGS", "ignore")
    lines = said(f"{before}\ntrace = lambda net, x: {trace}\n{CALLS}")
    assert len(lines) == 11
    assert lines[1].endswith(" 0 breaks")


def test_nothing_of_ours_is_compiled_when_the_compiler_starts_late_and_without_torch_compile(said):
    assert said("torch._dynamo.optimize('eager')(train)(1)\nsay(counters['frames']['total'])") not in ([], ["said 0"])
