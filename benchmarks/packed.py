"""`--inline` and `--actors 2`, ledger and metrics on, against a tuned script that has neither."""

import time
from collections import defaultdict
from statistics import median

import plain

import graphlms

TURNS = 5

scenario = plain.paper_with_one_algorithm()
problem, iterations = plain.Problem.of(scenario), scenario.settings.iterations
seconds, errors = defaultdict(list), {}
with graphlms.Emulator(inline=True) as inline, graphlms.Emulator(actors=2) as packed:
    packed.run(scenario, iterations=10)
    for _ in range(TURNS):
        began = time.perf_counter()
        errors["script"] = plain.steady_db(plain.whole_network(problem, iterations))
        seconds["script"].append(time.perf_counter() - began)
        for name, emulator in (("--inline", inline), ("--actors 2", packed)):
            began = time.perf_counter()
            errors[name] = emulator.run(scenario).algorithms.msd_db.iloc[0]
            seconds[name].append(time.perf_counter() - began)

print(f"{'':12}{'seconds':>9}{'speed':>8}{'MSD':>10}")
for name, values in seconds.items():
    speed = median(seconds["script"]) / median(values)
    print(f"{name:12}{median(values):9.2f}{speed:7.2f}x{errors[name]:7.1f} dB")
