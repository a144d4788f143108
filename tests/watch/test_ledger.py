"""The hooks' tape, added up into steps."""

import json

import pytest

from advisor.agent.watch.ledger import DATA, END, FORWARD, GRAPHS_COMPILED, OTHER, RESTART, Ledger

USERS = compile("", "/home/user/train.py", "exec")
LIBRARYS = json.dumps.__code__
TAPE = [
    *(OTHER, 100.0, DATA, 103.0, RESTART, None, "fetches", 1, OTHER, 104.0, DATA, 105.0, "fetches", 1),
    *(USERS, 7, LIBRARYS, 9, USERS, 7, GRAPHS_COMPILED, 2, END, True, None, 150.0),
    *(FORWARD, 160.0, USERS, 8, GRAPHS_COMPILED, 3, END, None),
    *(FORWARD, 162.0, "eval_mode", False, GRAPHS_COMPILED, 3, END, False),
    *(FORWARD, 170.0),
]
STEPS = [
    {
        "training": True,
        "host": {"other": 1.0, "data": 4.0},
        "restart_seconds": 3.0,
        "fetches": 2,
        "eval_mode": True,
        "compilations": 2,
        "pulls": [["/home/user/train.py", 7, "<module>", 2]],
    },
    {"training": False, "host": {"forward": 2.0}, "eval_mode": False, "pulls": []},
]


@pytest.mark.parametrize("cut", range(0, len(TAPE) + 1, 2))
def test_the_steps_are_the_same_wherever_the_reading_pauses(cut):
    ledger = Ledger()
    assert ledger.read(TAPE[:cut]) + ledger.read(TAPE[cut:]) == STEPS


def test_the_share_outside_the_known_phases_leaves_out_start_up_and_compiling():
    ledger = Ledger()
    ledger.read([OTHER, 0.0, OTHER, 50.0, END, True, FORWARD, 90.0, GRAPHS_COMPILED, 1, END, True])
    assert ledger.other_share is None
    ledger.read([FORWARD, 93.0, OTHER, 94.0, GRAPHS_COMPILED, 1, END, True])
    assert ledger.other_share == 0.25
