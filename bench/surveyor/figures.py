"""What has been measured so far."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from surveyor.setting import Failure


@dataclass(frozen=True)
class Timing:
    done: int  # Requests, or records where one request handles many.
    seconds: float
    p50_ms: float | None = None
    p99_ms: float | None = None

    @property
    def per_second(self) -> float:
        return self.done / self.seconds


@dataclass(frozen=True)
class Case:
    store: str
    value_bytes: int
    records: int
    feature: str = ""
    interface: str = ""

    def data_set(self) -> str:
        size = self.value_bytes
        spelt = next(
            f"{size // unit} {name}" for unit, name in ((10**6, "MB"), (1000, "KB"), (1, "B")) if size % unit == 0
        )
        return f"{self.records:,} × {spelt}"

    def __str__(self) -> str:
        return ", ".join(filter(None, (self.data_set(), self.store, self.feature, self.interface)))


@dataclass
class Ledger:
    headline: dict[Case, list[Timing]] = field(default_factory=dict)  # One for each round.
    figures: dict[Case, Timing] = field(default_factory=dict)
    failures: dict[Case, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def add(self, case: Case, timing: Timing) -> None:
        self.figures[case] = timing
        tell(case, timing)

    @contextmanager
    def attempt(self, case: Case) -> Iterator[None]:
        """Notes a failure within, and goes on after it."""
        try:
            yield
        except (Failure, OSError, subprocess.TimeoutExpired) as failure:
            self.failures[case] = "".join(each if each.isprintable() else " " for each in str(failure))
            print(f"{case}: FAILED: {self.failures[case]}", file=sys.stderr)


def tell(case: Case, timing: Timing) -> None:
    print(f"{case}: {timing.per_second:,.0f} a second, in {timing.seconds:.1f} s", file=sys.stderr)


def rounded(number: float) -> str:
    """To three digits, which is more than a second run repeats."""
    return f"{float(f'{number:.3g}'):,.10g}"
