"""What a container allows, and what a run will need."""

import tracemalloc

import pytest

from graphlms import Scenario
from graphlms.network.runtime.limits import available_memory, usable_cores
from graphlms.scenarios.setup import prepare
from graphlms.scenarios.sizing import Sizing

V2 = {
    "job/memory.max": "9000",
    "job/memory.stat": "anon 900\nfile 5000\nshmem 100\n",
    "job/cpu.max": "50000 100000\n",
    "job/step/memory.max": "max\n",
    "job/step/cpu.max": "max 100000\n",
}
V1 = {
    "memory/job/memory.limit_in_bytes": "9000",
    "memory/job/memory.stat": "total_cache 5000\ntotal_rss 1000\n",
    "memory/job/step/memory.limit_in_bytes": "9223372036854771712",
    "memory/job/step/memory.stat": "total_rss 1000\n",
    "cpu/job/cpu.cfs_quota_us": "50000",
    "cpu/job/cpu.cfs_period_us": "100000",
    "cpu/job/step/cpu.cfs_quota_us": "-1",
    "cpu/job/step/cpu.cfs_period_us": "100000",
}


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        ("0::/job/step", V2),
        ("4:memory:/job/step\n1:cpu,cpuacct:/job/step\n0::/", V1),
        # A container that sees its own group as the root, under its name on the host.
        ("4:memory:/docker/7\n1:cpu:/docker/7", {k.replace("job/", ""): v for k, v in V1.items()}),
    ],
)
def test_limits_of_enclosing_groups_are_seen(tmp_path, membership, files):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (files | {"proc/self/cgroup": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert (available_memory(tmp_path), usable_cores(tmp_path)) == (8000, 1)


def test_without_groups_the_machine_is_the_limit(tmp_path):
    assert available_memory(tmp_path) > 1e8
    assert usable_cores(tmp_path) >= usable_cores() >= 1


def test_the_estimate_of_memory_covers_the_trace(inline, small):
    graph, trace = {"kind": "complete", "nodes": 40}, {"nodes": list(range(40))}
    scenario = Scenario(small, graph=graph, runs=1, trace=trace, algorithm=[{"trust": "everyone"}])
    inline.run(scenario, iterations=2)  # its imports
    tracemalloc.start()
    inline.run(scenario)
    taken = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert taken < Sizing(prepare(scenario).job).memory() < 3 * taken
