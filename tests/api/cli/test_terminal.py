"""The lines that a pipe gets."""

import graphlms
from graphlms.cli import terminal
from graphlms.cli.terminal import TerminalProgress, print_result

TABLE = {
    "iterations": 40,
    "graph": {"kind": "ring", "nodes": 4},
    "data": {"problem": "table", "samples": 40, "order": 2},
}


def test_a_search_does_not_repeat_itself(monkeypatch, capsys):
    monkeypatch.setattr(terminal, "_QUIET_SECONDS", 0)
    monkeypatch.setattr("graphlms.study.watch._SHOW_SECONDS", 0)
    with (
        TerminalProgress() as progress,
        graphlms.Emulator(inline=True, progress=progress) as emulator,
    ):
        emulator.search(TABLE, search={"goal": "break", "trials": 6})
    printed = capsys.readouterr().out
    assert printed.count("Iterating: 40 of 40") <= 1
    assert "Searching: 3 of 6" in printed
    assert "so far, with “" in printed
    assert "description" not in printed


def test_one_firing_and_no_trust_rule(inline, capsys, tmp_path):
    fault = {"kind": "loss", "rate": 1, "links": [[0, 1]], "one_way": True, "start": 3, "stop": 4}
    for trust, is_shown in (("everyone", False), ("distance", True)):
        keys = {"algorithm": [{"trust": trust}], "fault": [fault]}
        print_result(inline.run(TABLE | keys, out=tmp_path / trust, report=False))
        printed = capsys.readouterr().out
        assert "fired once a run" in printed
        assert (" missed " in printed) == is_shown
