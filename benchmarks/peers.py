"""Other designs for a process per node, each written here from its description.

Each function takes the nodes' settings and a number of iterations, and returns the seconds spent
iterating and the MSD curve. Start-up is never counted.
"""

import asyncio
import importlib.util
import multiprocessing
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict, deque
from pathlib import Path

import numpy as np
from one_node import OneNode

PATIENCE = 300
TRANSPORTS = ("ipc", "tcp")
"""ZeroMQ's. graphlms uses Unix sockets on one machine, as `ipc` does."""


def zeromq(nodes, iterations, transport):
    """decentralizepy's design: a ROUTER per node, a DEALER per neighbour, and pickled dicts."""
    return _in_processes(_routing_node, nodes, iterations, transport)


def lean_zeromq(nodes, iterations, transport):
    """The leanest design found: a PULL per node, a PUSH per neighbour, and bare numbers."""
    return _in_processes(_pushing_node, nodes, iterations, transport)


def _in_processes(loop, nodes, iterations, transport):
    with tempfile.TemporaryDirectory() as folder:
        return _timed(loop, nodes, iterations, folder if transport == "ipc" else None)


def _timed(loop, nodes, iterations, folder):
    """The `folder` holds the Unix sockets. Without one, the nodes talk over TCP."""
    context = multiprocessing.get_context("spawn")
    ports, results = context.Array("i", len(nodes)), context.Queue()
    barrier = context.Barrier(len(nodes) + 1, timeout=PATIENCE)
    shared = (iterations, folder, ports, barrier, results)
    processes = [
        context.Process(target=_serve, args=(loop, node, *shared), daemon=True) for node in nodes
    ]
    for process in processes:
        process.start()
    barrier.wait()  # bound
    barrier.wait()  # connected
    began = time.perf_counter()
    curves = [results.get(timeout=PATIENCE) for _ in nodes]
    seconds = time.perf_counter() - began
    barrier.wait()
    for process in processes:
        process.join(PATIENCE)
    return seconds, np.mean(curves, axis=0)


def _serve(loop, settings, iterations, folder, ports, barrier, results):
    import zmq

    node, context = OneNode(**settings), zmq.Context()
    context.setsockopt(zmq.RCVTIMEO, PATIENCE * 1000)
    context.setsockopt(zmq.IDENTITY, b"%d" % node.number)
    kinds = (zmq.ROUTER, zmq.DEALER) if loop is _routing_node else (zmq.PULL, zmq.PUSH)
    inlet = context.socket(kinds[0])
    if folder:
        inlet.bind(f"ipc://{folder}/{node.number}")
    else:
        ports[node.number] = inlet.bind_to_random_port("tcp://127.0.0.1")
    barrier.wait()
    outlets = [context.socket(kinds[1]) for _ in node.neighbors]
    for outlet, neighbor in zip(outlets, node.neighbors, strict=True):
        outlet.connect(
            f"ipc://{folder}/{neighbor}" if folder else f"tcp://127.0.0.1:{ports[neighbor]}"
        )
    barrier.wait()
    loop(node, iterations, inlet, outlets)
    results.put(node.curve)
    barrier.wait()
    context.destroy(linger=0)


def _routing_node(node, iterations, router, dealers):
    queues = defaultdict(deque)
    for iteration in range(iterations):
        # Pickled once for all neighbours, which favours this peer.
        message = pickle.dumps({"iteration": iteration, "data": node.speak(iteration)})
        for dealer in dealers:
            dealer.send(message)
        while not all(queues[neighbor] for neighbor in node.neighbors):
            sender, data = router.recv_multipart()
            queues[int(sender)].append(pickle.loads(data)["data"])
        node.listen([queues[neighbor].popleft() for neighbor in node.neighbors])


def _pushing_node(node, iterations, pull, pushes):
    header = node.number.to_bytes(8)
    queues = {neighbor.to_bytes(8): deque() for neighbor in node.neighbors}
    for iteration in range(iterations):
        said = node.speak(iteration)
        message = header + said.tobytes()
        for push in pushes:
            push.send(message)
        for queue in queues.values():
            while not queue:
                data = pull.recv()
                queues[data[:8]].append(np.ndarray(said.shape, float, data, 8))
        node.listen([queue.popleft() for queue in queues.values()])


class _CallingNode:
    def __init__(self, settings):
        self.node, self.queues = OneNode(**settings), defaultdict(asyncio.Queue)

    async def deliver(self, sender, message):
        self.queues[sender].put_nowait(message)

    async def run(self, neighbors, iterations):
        for iteration in iterations:
            message = self.node.speak(iteration)
            for neighbor in neighbors:
                neighbor.deliver.remote(self.node.number, message)
            self.node.listen([await self.queues[sender].get() for sender in self.node.neighbors])
        return self.node.curve


def ray_calls(nodes, iterations):
    """One Ray actor call per message, in the Ray that is running. Two rounds warm it up."""
    import one_node
    import ray

    for module in (sys.modules[__name__], one_node):
        ray.cloudpickle.register_pickle_by_value(module)
    actors = [ray.remote(_CallingNode).options(num_cpus=0).remote(node) for node in nodes]

    def run(span):
        calls = [
            actor.run.remote([actors[k] for k in node["neighbors"]], span)
            for actor, node in zip(actors, nodes, strict=True)
        ]
        return ray.get(calls, timeout=PATIENCE)

    run(range(2))
    began = time.perf_counter()
    curves = run(range(2, 2 + iterations))
    seconds = time.perf_counter() - began
    for actor in actors:
        ray.kill(actor)
    return seconds, np.mean(curves, axis=0)


def has_disropt():
    return bool(importlib.util.find_spec("disropt") and shutil.which("mpiexec"))


def disropt(nodes, iterations):
    """DISROPT's own MPI communicator. Optional: it is no dependency of graphlms."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "nodes.pickle"
        file.write_bytes(pickle.dumps((nodes, iterations)))
        # More ranks than cores, which should yield rather than spin, and shared memory only.
        environment = os.environ | {
            "OMPI_MCA_rmaps_base_oversubscribe": "1",
            "OMPI_MCA_mpi_yield_when_idle": "1",
            "OMPI_MCA_btl": "self,vader",
            "OMPI_MCA_pml": "ob1",
            "OMPI_MCA_oob_tcp_if_include": "lo",
            "OMPI_ALLOW_RUN_AS_ROOT": "1",
            "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        }
        command = ["mpiexec", "-n", str(len(nodes)), sys.executable, __file__, str(file)]
        subprocess.run(command, env=environment, check=True, timeout=PATIENCE)
        return pickle.loads(file.read_bytes())


def _disropt_rank(file):
    from disropt.communicators import MPICommunicator
    from mpi4py import MPI

    world, communicator = MPI.COMM_WORLD, MPICommunicator()
    nodes, iterations = pickle.loads(file.read_bytes())
    node = OneNode(**nodes[world.rank])
    world.Barrier()
    began = time.perf_counter()
    for iteration in range(iterations):
        heard = communicator.neighbors_exchange(
            node.speak(iteration), node.neighbors, node.neighbors, False
        )
        node.listen([heard[neighbor] for neighbor in node.neighbors])
    curves = world.gather(node.curve)
    if world.rank == 0:
        file.write_bytes(pickle.dumps((time.perf_counter() - began, np.mean(curves, axis=0))))


if __name__ == "__main__":
    _disropt_rank(Path(sys.argv[1]))
