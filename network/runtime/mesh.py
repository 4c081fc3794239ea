"""Direct connections between neighbouring hosts, which carry one frame each way per exchange.

A frame is raw float64 of a size that both ends know, so there is nothing to parse or unpickle.
Only what goes to and from a medium varies in length, and says its length first.
"""

import errno
import hmac
import select
import socket
import struct
import sys
import time
from collections.abc import Collection
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

import numpy as np

from graphlms.agents.memory import Array
from graphlms.network.errors import PeerError
from graphlms.network.runtime.deadline import GLANCE, Deadline

Address = tuple[str, int] | bytes
"""An IP address and a port, or the name of a Unix socket."""
Frames = tuple[dict[int, Array], dict[int, Array]]
"""The outgoing and the incoming frames of one exchange, by peer."""
_Link = tuple[int, socket.socket, memoryview, memoryview]

_GREETING = struct.Struct("!I32s")
_CONNECT_SECONDS = 10
_BACKLOG = 4096
_NOTHING = memoryview(bytearray())
_REFUSED_SECONDS = 2
_WHOLE = int(socket.MSG_WAITALL)
_WITHOUT_WAITING = int(socket.MSG_DONTWAIT) if sys.platform == "linux" else 0
"""macOS ignores this flag in a send. There the sockets never block, and every round polls."""


class Mesh:
    def __init__(self, host: int, ip: str | None, ports: range | None, deadline: float) -> None:
        """With no `ip`, all hosts are on this machine."""
        self._host, self._deadline = host, deadline
        self._listener = _listen(ip, ports)
        name = self._listener.getsockname()
        self.address: Address = name if isinstance(name, bytes) else name[:2]
        self._sockets: dict[int, socket.socket] = {}
        self._exchanges: list[list[_Link]] = []

    def connect(
        self,
        addresses: dict[int, Address],
        secret: bytes,
        *exchanges: Frames,
        others: Collection[int] = (),
    ) -> None:
        """Call the peers with higher numbers, admit those with lower ones, and stop listening.
        The `others` are peers for `send` and `receive`."""
        peers = {peer for outgoing, _ in exchanges for peer in outgoing}.union(others)
        called = {peer: addresses[peer] for peer in sorted(peers) if peer > self._host}
        # Both at once, so that a full backlog is emptied while this host waits at another's.
        with ThreadPoolExecutor(1) as caller:
            calls = caller.submit(self._call_all, called, secret)
            self._admit({peer for peer in peers if peer < self._host}, secret, calls)
            calls.result()
        self._listener.close()

        # The kernel keeps the deadline. Python's own time-outs cost a poll before every call.
        limit = struct.pack("ll", int(self._deadline), int(self._deadline % 1 * 1e6))
        for connection in self._sockets.values():
            connection.setblocking(bool(_WITHOUT_WAITING))
            if connection.family != socket.AF_UNIX:
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, limit)
        for outgoing, _ in exchanges:
            for peer, frame in outgoing.items():
                _make_room(self._sockets[peer], frame.nbytes)
        self._exchanges = [
            [
                (peer, self._sockets[peer], frame.data.cast("B"), incoming[peer].data.cast("B"))
                for peer, frame in sorted(outgoing.items())
            ]
            for outgoing, incoming in exchanges
        ]

    def exchange(self, number: int = 0) -> None:
        """Send that exchange's frames, and return when every peer's frame is in."""
        self._swap(self._exchanges[number])

    def send(self, peer: int, numbers: Array) -> None:
        frame = np.append(float(len(numbers)), numbers).data.cast("B")
        self._swap([(peer, self._sockets[peer], frame, _NOTHING)])

    def receive(self, peer: int) -> Array:
        return self._filled(peer, int(self._filled(peer, 1)[0]))

    def _filled(self, peer: int, length: int) -> Array:
        numbers = np.empty(length)
        self._swap([(peer, self._sockets[peer], _NOTHING, numbers.data.cast("B"))])
        return numbers

    def _swap(self, links: list[_Link]) -> None:
        unsent = {}
        try:
            for peer, connection, frame, _ in links:  # noqa: B007 - `peer` names a failure
                try:
                    sent = connection.send(frame, _WITHOUT_WAITING) if frame else 0
                except BlockingIOError:
                    sent = 0
                if sent < len(frame):
                    unsent[connection] = frame[sent:]
            if unsent or not _WITHOUT_WAITING:
                return self._exchange_slowly(links, unsent)
            for peer, connection, _, space in links:
                received = connection.recv_into(space, 0, _WHOLE)
                while received < len(space):
                    received += self._some(peer, connection.recv_into(space[received:]))
        except OSError as error:
            state = "silent" if isinstance(error, BlockingIOError) else "gone"
            raise PeerError(peer, state) from error
        return None

    def _exchange_slowly(self, links: list[_Link], unsent: dict[socket.socket, memoryview]) -> None:
        """Frames have outgrown the buffers. Reading while writing is what rules out deadlock."""
        unfilled = {connection: space for _, connection, _, space in links if space}
        peers = {connection.fileno(): (peer, connection) for peer, connection, _, _ in links}
        deadline = Deadline(self._deadline)
        while unsent or unfilled:
            poll = select.poll()
            for connection in unsent.keys() | unfilled.keys():
                wanted = select.POLLOUT * (connection in unsent)
                poll.register(connection, wanted | select.POLLIN * (connection in unfilled))
            if ready := poll.poll(GLANCE * 1000):
                deadline.left = self._deadline
            elif not deadline.lasts():
                raise PeerError(peers[next(iter(unfilled or unsent)).fileno()][0], "silent")
            for descriptor, _ in ready:
                peer, connection = peers[descriptor]
                for rest, move in ((unsent, socket.socket.send), (unfilled, _receive)):
                    if connection in rest:
                        try:
                            count = move(connection, rest[connection], _WITHOUT_WAITING)
                        except BlockingIOError:
                            continue
                        except OSError as error:
                            raise PeerError(peer, "gone") from error
                        rest[connection] = rest[connection][self._some(peer, count) :]
                        if not rest[connection]:
                            del rest[connection]

    @staticmethod
    def _some(peer: int, count: int) -> int:
        if not count:
            raise PeerError(peer, "gone")
        return count

    def _call_all(self, addresses: dict[int, Address], secret: bytes) -> None:
        for peer, where in addresses.items():
            try:
                call = self._sockets[peer] = _call_until_there_is_room(where, self._deadline)
                call.sendall(_greeting(secret, self._host, peer))
            except OSError as error:
                name = f"port {where[1]}" if isinstance(where, tuple) else "its Unix socket"
                raise PeerError(peer, "unreachable", f"{name}: {error}") from error

    def _admit(self, expected: set[int], secret: bytes, calls: Future[None]) -> None:
        """Greetings are read as they come, so a stranger who stays silent holds nobody up."""
        callers: dict[int, tuple[socket.socket, bytes]] = {}
        poll, deadline = select.poll(), Deadline(self._deadline)
        poll.register(self._listener, select.POLLIN)
        try:
            while expected and not (calls.done() and calls.exception()):
                if not deadline.lasts():
                    raise PeerError(min(expected), "silent")
                for descriptor, _ in poll.poll(GLANCE * 1000):
                    if descriptor == self._listener.fileno():
                        caller = self._listener.accept()[0]
                        callers[caller.fileno()] = (caller, b"")
                        poll.register(caller, select.POLLIN)
                        continue
                    caller, said = callers.pop(descriptor)
                    more = b""
                    with suppress(OSError):
                        more = caller.recv(_GREETING.size - len(said))
                    said += more
                    if more and len(said) < _GREETING.size:
                        callers[descriptor] = (caller, said)
                        continue
                    poll.unregister(descriptor)
                    peer = int.from_bytes(said[:4])
                    if peer in expected and hmac.compare_digest(
                        said, _greeting(secret, peer, self._host)
                    ):
                        expected.remove(peer)
                        self._sockets[peer] = caller
                    else:
                        caller.close()
        finally:
            for caller, _ in callers.values():
                caller.close()

    def close(self) -> None:
        """Peers that wait for a frame notice at once, and close in their turn."""
        for connection in (self._listener, *self._sockets.values()):
            connection.close()


def _make_room(connection: socket.socket, size: int) -> None:
    """Let a frame go in one call while the one before is still unread, if the system allows it."""
    usual = connection.getsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF)
    if connection.family == socket.AF_UNIX and 2 * size > usual:
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, min(2 * size, 2**30))


def _receive(connection: socket.socket, space: memoryview, flags: int) -> int:
    return connection.recv_into(space, 0, flags)


def _greeting(secret: bytes, caller: int, called: int) -> bytes:
    return _GREETING.pack(caller, hmac.digest(secret, f"{caller} {called}".encode(), "sha256"))


def _call_until_there_is_room(address: Address, deadline: float) -> socket.socket:
    """A full backlog says "try again" on Linux. On macOS it refuses, as a dead host does."""
    if_busy, if_refused = Deadline(deadline), Deadline(_REFUSED_SECONDS)
    while True:
        try:
            return _call(address)
        except (BlockingIOError, ConnectionError) as error:
            if not (if_busy if isinstance(error, BlockingIOError) else if_refused).lasts():
                raise
        time.sleep(0.01)


def _call(address: Address) -> socket.socket:
    if isinstance(address, tuple):
        return socket.create_connection(address, _CONNECT_SECONDS)
    connection = socket.socket(socket.AF_UNIX)
    connection.settimeout(_CONNECT_SECONDS)
    try:
        connection.connect(address)
    except OSError:
        connection.close()
        raise
    return connection


def _listen(ip: str | None, ports: range | None) -> socket.socket:
    if ip is None and ports is None and sys.platform == "linux":
        # Quicker than TCP. The kernel picks a name that is no file, so nothing can be left behind.
        return socket.create_server("", family=socket.AF_UNIX, backlog=_BACKLOG)
    ip, ports = ip or "127.0.0.1", ports or range(1)
    family = socket.AF_INET6 if ":" in ip else socket.AF_INET
    for port in ports:
        try:
            return socket.create_server((ip, port), family=family, backlog=_BACKLOG)
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise
    raise OSError(f"no free port on {ip} from {ports.start} to {ports.stop - 1} (runtime.ports)")
