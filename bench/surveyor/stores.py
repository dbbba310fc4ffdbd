"""Starts the two stores on free loopback ports. Leaving a `with` kills their servers and deletes their data."""

import json
import os
import socket
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from surveyor.setting import Failure, Setting, Word

START_SECONDS = 60
LONGEST_REST_SECONDS = 3


class Store:
    name: str
    waits = False  # Whether a client must ask for its writes to be replicated.
    cli: Path
    cli_way: str  # As the load generator calls that.
    fastest: str  # Of its interfaces.

    def __init__(self, setting: Setting, stack: ExitStack) -> None:
        self.setting = setting
        self.ports: list[int] = []  # For clients.
        self.directory = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=setting.scratch)))
        self._stack = stack
        self._processes: list[int] = []

    def ready(self) -> bool:
        raise NotImplementedError

    def rest(self) -> None:
        """Gives work in the background a moment to end, so that it does not fall on the next figure."""
        deadline = time.monotonic() + LONGEST_REST_SECONDS
        while time.monotonic() < deadline:
            before = self._cpu_seconds()
            time.sleep(0.2)
            if self._cpu_seconds() - before < 0.04:
                return

    def _cpu_seconds(self) -> float:
        stats = (Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split() for pid in self._processes)
        return sum(int(fields[11]) + int(fields[12]) for fields in stats) / os.sysconf("SC_CLK_TCK")

    def _reserve_port(self) -> int:
        """It stays bound, so that only a server which asks for it by number can get it."""
        holder = self._stack.enter_context(socket.socket())
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        return int(holder.getsockname()[1])

    def _serve(self, words: Sequence[Word]) -> None:
        with open(self.directory / "log", "ab") as log:
            process = self._stack.enter_context(self.setting.start(words, log.fileno(), log.fileno()))
        self._stack.callback(process.kill)
        self._processes.append(process.pid)


class Gyre(Store):
    name = "gyre"
    cli_way = "cli"
    fastest = "client"

    def __init__(self, setting: Setting, stack: ExitStack) -> None:
        super().__init__(setting, stack)
        self.cli = setting.gyre
        self.ports = [self._reserve_port() for _ in range(setting.peers)]
        founders = ",".join(map(str, self.ports))
        for port in self.ports:
            self._serve([self.cli, "node", "--port", port, "--data", self.directory / str(port), "--join", founders])

    def words(self, *words: Word) -> list[Word]:
        return [self.cli, *words, "--node", self.ports[0]]

    def command(self, *words: Word) -> str:
        return self.setting.run(*self.words(*words))

    def ready(self) -> bool:
        for port in self.ports:
            status = json.loads(self.setting.run(self.cli, "status", "--json", "--node", port))
            members = [peer for peer in status["peers"] if (peer["state"], peer["role"]) == ("alive", "member")]
            if not status["settled"] or len(members) < len(self.ports):
                return False
        return True


class Valkey(Store):
    name = "valkey"
    cli_way = "valkey-cli"
    fastest = "redis"
    waits = True

    # All but the first two only spare it work: it never rewrites its log, and never drops a slow replica.
    OPTIONS = (
        "--appendonly yes --appendfsync always --auto-aof-rewrite-percentage 0 --repl-diskless-sync-delay 0 "
        "--client-output-buffer-limit replica 0 0 0"
    ).split() + ["--save", ""]

    def __init__(self, setting: Setting, stack: ExitStack) -> None:
        super().__init__(setting, stack)
        self.cli = setting.valkey.with_name("valkey-cli")
        primary = self._reserve_port()
        self.ports = [primary]
        for port in (primary, self._reserve_port(), self._reserve_port()):
            (data := self.directory / str(port)).mkdir()
            role = [] if port == primary else ["--replicaof", "127.0.0.1", str(primary)]
            self._serve([setting.valkey, "--bind", "127.0.0.1", "--port", port, "--dir", data, *self.OPTIONS, *role])

    def command(self, *words: Word) -> str:
        return self.setting.run(self.cli, "-p", self.ports[0], *words)

    def ready(self) -> bool:
        if self.command("INFO", "replication").count("state=online") < 2:
            return False
        # A replica that is online may still get no writes for a second.
        with socket.create_connection(("127.0.0.1", self.ports[0]), START_SECONDS) as line:
            line.sendall(b"SET ready 1\r\nDEL ready\r\nWAIT 2 5000\r\nQUIT\r\n")
            return line.makefile("rb").read().split() == [b"+OK", b":1", b":2", b"+OK"]


Kind = TypeVar("Kind", bound=Store)


@contextmanager
def running(kind: type[Kind], setting: Setting) -> Iterator[Kind]:
    with ExitStack() as stack:
        store = kind(setting, stack)
        deadline = time.monotonic() + START_SECONDS
        while time.monotonic() < deadline:
            time.sleep(0.1)
            with suppress(Failure):
                if store.ready():
                    break
        else:
            raise Failure(f"it did not start: {(store.directory / 'log').read_text(errors='replace')[-300:]}")
        yield store
