"""The same bits on every processor."""

import os
import subprocess
import sys

import numpy as np
import pytest
from numpy._core._multiarray_umath import __cpu_dispatch__
from numpy.testing import assert_allclose

from graphlms.network import portable
from graphlms.network.lanes import distributions, draws

FINGERPRINTS = """
import functools, hashlib, numpy as np
from graphlms.network.lanes import draws
from graphlms.network.graphs import generators, graph, motion, radio, settings, shifts

def show(*arrays):
    print(hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest())

spots = np.random.default_rng(0).uniform(-90, 90, (3000, 2))
places = graph.Graph.from_matrix(np.zeros((3000, 3000), bool), positions=spots, geographic=True)
made = [generators.generate(kind, 300, 1) for kind in generators.KINDS]
made.append(generators.generate("sensor", 300, 1, directed=True))
for one in [generators.nearest(places, 5), *made]:
    shift = shifts.shift_matrix(one)
    show(one.weights.data, shift.data, shift.indices, shifts.preconditioner(shift, 3))
    if one.positions is not None:
        show(one.link_lengths())
paths = motion.waypoints(50, np.random.default_rng(0), 99, 100, (1, 2), 3)
metres = paths.distance(np.arange(49), np.arange(1, 50), np.arange(99.0)[:, None])
show(metres, radio.Falloff.of(settings.PathLoss()).at(metres))
for fill in (draws.normal, functools.partial(draws.heavy_tailed, 2.5)):
    show(draws.Draws(1, "noise", np.arange(100), range(1000), fill)[range(32)])
"""


def test_the_functions_agree_with_numpys():
    x = np.linspace(-1, 1, 20_001)
    assert_allclose(portable.exp(700 * x), np.exp(700 * x), rtol=1e-15)
    assert portable.exp(np.array([-np.inf, -1e9, 0])).tolist() == [0, 0, 1]
    for positive in (np.exp(700 * x), 1.5 + x):
        assert_allclose(portable.log(positive), np.log(positive), rtol=1e-15)
    assert_allclose(portable.arcsin(x), np.arcsin(x), rtol=2e-15)
    angle = np.radians(400 * x)
    assert_allclose(portable.cos_sin(400 * x), [np.cos(angle), np.sin(angle)], rtol=0, atol=2e-15)


def test_an_unknown_position_stays_unknown():
    unknown = np.array([np.nan])
    assert np.isnan([*portable.cos_sin(unknown), portable.arcsin(unknown)]).all()


def test_the_last_bit_of_the_exponential_moves_no_normal_draw(monkeypatch):
    def drawn():
        distributions._ziggurat.cache_clear()
        return draws.Draws(1, "input", np.arange(50), range(1000), draws.normal)[range(32)]

    ours, exp, bell = drawn(), np.exp, distributions._bell
    monkeypatch.setattr(np, "exp", lambda x: exp(x) * (1 + 2**-51))
    monkeypatch.setattr(distributions, "_bell", lambda x: bell(x) * (1 + 2**-51))
    assert (drawn() == ours).all()


@pytest.mark.ray
def test_an_old_processor_builds_the_same_graphs_and_draws():
    old = {
        "NPY_DISABLE_CPU_FEATURES": " ".join(__cpu_dispatch__),
        "GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX2,-FMA,-FMA4,-AVX",
        "OPENBLAS_CORETYPE": "Nehalem",
    }
    ours, theirs = (
        subprocess.check_output([sys.executable, "-c", FINGERPRINTS], env=os.environ | changes)
        for changes in ({}, old)
    )
    assert ours.split() == theirs.split()
