"""The hooks' tape, added up into steps."""

import json

import pytest

from advisor.agent.watch.ledger import CACHE_EMPTIED, DATA, END, FORWARD, GRAPHS_COMPILED, OTHER, RESTART, Ledger
from advisor.model.base import Ending
from advisor.model.watch import Place, Pull, WatchedStep
from advisor.read.watch_events import run_fields

USERS = compile("", "/home/user/train.py", "exec")
LIBRARYS = json.dumps.__code__


def end(training, graphs_alive=1, shape=(4, 2)):
    return END, (training, graphs_alive, (shape, 2, 1, True, False))


def step(training=True, **fields):
    usual = {"graphs_alive": 1, "shape": (4, 2), "fetches": 2, "backwards": 1, "records_gradients": True, "host": {}}
    return WatchedStep(training=training, **usual | fields)


def pulls(line, count):
    return (Pull(place=Place(file="train.py", line=line, function="<module>"), count=count),)


def steps_of(*parts):
    ledger = Ledger()
    events = [{"event": "steps", "steps": json.loads(json.dumps(ledger.read(part)))} for part in parts]
    return list(run_fields(events, Ending.FINISHED, 0)["steps"])


TAPE = [
    *((OTHER, 100.0), (DATA, 103.0), (RESTART, None), (OTHER, 104.0), (DATA, 105.0)),
    *((USERS, 7), (LIBRARYS, 9), (USERS, 7), (GRAPHS_COMPILED, 2), end(True), (None, 150.0)),
    *((FORWARD, 160.0), (USERS, 8), (GRAPHS_COMPILED, 3), end(None)),
    *((FORWARD, 162.0), (CACHE_EMPTIED, None), (CACHE_EMPTIED, None), (GRAPHS_COMPILED, 3), end(False)),
    (FORWARD, 170.0),
]
STEPS = [
    step(host={"other": 1.0, "data": 4.0}, restart_seconds=3.0, compilations=2, pulls=pulls(7, 2)),
    step(training=False, host={"forward": 2.0}, cache_empties=2),
]


@pytest.mark.parametrize("cut", range(len(TAPE) + 1))
def test_the_steps_are_the_same_wherever_the_reading_pauses(cut):
    assert steps_of(TAPE[:cut], TAPE[cut:]) == STEPS


@pytest.mark.parametrize(
    ("tape", "changed"),
    [
        ([end(True, graphs_alive=2)], step(graphs_alive=2)),
        ([end(True, shape=None)], step(shape=None)),
        ([(USERS, 3), end(True)], step(pulls=pulls(3, 1))),
    ],
)
def test_what_is_sent_only_when_it_changes_arrives_for_every_step(tape, changed):
    dropped = [*tape[:-1], (END, (None, *tape[-1][1][1:]))]
    assert steps_of([end(True)] * 2, dropped, tape, tape, [end(True)]) == [step(), step(), changed, changed, step()]


def test_the_share_outside_the_known_phases_leaves_out_start_up_and_compiling():
    ledger = Ledger()
    ledger.read([(OTHER, 0.0), (OTHER, 50.0), end(True), (FORWARD, 90.0), (GRAPHS_COMPILED, 1), end(True)])
    assert ledger.other_share is None
    ledger.read([(None, 95.0), (FORWARD, 98.0), (OTHER, 99.0), (GRAPHS_COMPILED, 1), end(True)])
    assert ledger.other_share == 0.25
