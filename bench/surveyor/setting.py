"""What the user chose, and how programs are run under it."""

import os
import re
import shlex
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

INTERFACES = ("cli", "client", "redis", "http")
PATIENCE_SECONDS = 900

Word = str | int | Path


class Failure(Exception):
    """A server failed, or gave a wrong reply."""


@dataclass(frozen=True)
class Setting:
    only: list[str]
    interfaces: list[str]
    values: list[int]
    records: list[int]
    seconds: float
    peers: int
    seed: int
    headline_keys: int
    headline_seconds: float
    rounds: int
    thorough: bool
    valkey: Path
    gyre: Path
    benchmarks: Path
    scratch: Path

    def start(self, words: Sequence[Word], output: int, errors: int, **variables: str) -> subprocess.Popen[bytes]:
        """The process dies with this one, and sees none of the user's variables, such as GYRE_NODE."""
        return subprocess.Popen(
            ["setpriv", "--pdeathsig=KILL", *map(str, words)],
            env={"PATH": os.defpath, "TMPDIR": str(self.scratch), **variables},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=errors,
            start_new_session=True,
        )

    def run(
        self, *words: Word, patience: float = PATIENCE_SECONDS, output: int = subprocess.PIPE, **variables: str
    ) -> str:
        """Returns what it printed, unless that went to `output`. It must succeed."""
        with self.start(words, output, subprocess.PIPE, **variables) as process:
            try:
                out, errors = (
                    text.decode(errors="replace") if text else "" for text in process.communicate(None, patience)
                )
            finally:
                process.kill()
        if process.returncode != 0:
            failed_check = re.search(r"ERROR: (.*?)\n\n", out, re.DOTALL)  # As doctest prints one.
            said = " ".join((failed_check[1] if failed_check else errors).split())
            raise Failure(said[:300] or f"exit code {process.returncode}")
        return out

    def describe(self) -> dict[str, str]:
        return {
            "command": shlex.join(["bench/survey", *sys.argv[1:]]),
            "gyre": f"{self.run(self.gyre, '--version').strip()}, with {self.peers} peers",
            "valkey": self.run(self.valkey, "--version").partition(" sha=")[0],
            "machine": f"{len(os.sched_getaffinity(0))} cores of {system_fact('cpuinfo', 'model name')}, "
            f"and {memory_bytes('MemTotal') / 2**30:.0f} GiB of memory",
        }


def system_fact(file: str, name: str) -> str:
    lines = (line.partition(":") for line in Path("/proc", file).read_text().splitlines())
    return next((value.strip() for label, _, value in lines if label.strip() == name), "an unknown kind")


def memory_bytes(name: str) -> int:
    return int(system_fact("meminfo", name).split()[0]) * 1024
