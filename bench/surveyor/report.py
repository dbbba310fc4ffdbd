"""Writes the results as JSON and as Markdown."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from surveyor import plot
from surveyor.features import NAMES
from surveyor.figures import Case, Ledger, Timing, rounded
from surveyor.setting import INTERFACES

TITLES = {"cli": "CLI", "client": "C++ client", "redis": "Redis protocol", "http": "HTTP"}
LEGEND = """\
Figures are requests a second, or records for loads, scans, aggregates and whole commands. A ratio is to Valkey
over the Redis protocol, or for the CLI to valkey-cli, and is bold where Gyre loses. Each request of a CLI is a
whole process, one at a time. The others have 48 callers, or 8 with values of 100 KB and more; `lone` has one,
and `batch` 8 that each send up to 100 requests at once. Queries and the scans of range and sorted tables find 10
records. `import` replaces up to 100,000 records or 50 MB, and tables of other kinds hold as many."""


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def marked(ratio: float) -> str:
    return f"**{ratio:.2g}**" if ratio < 0.1 else f"**{ratio:.2f}**" if ratio < 1 else f"{ratio:.2f}"


def headline_pairs(ledger: Ledger) -> dict[str, tuple[Timing, Timing]]:
    """For each load, Gyre's round and Valkey's with the median rate."""
    medians = {
        case: sorted(rounds, key=lambda timing: timing.per_second)[(len(rounds) - 1) // 2]
        for case, rounds in ledger.headline.items()
    }
    return {
        case.feature: (ours, theirs)
        for case, ours in medians.items()
        if case.store == "gyre" and (theirs := medians.get(replace(case, store="valkey")))
    }


def headline_table(pairs: dict[str, tuple[Timing, Timing]]) -> str:
    def cells(timing: Timing) -> list[str]:
        return [rounded(timing.per_second), *(f"{rounded(time or 0)} ms" for time in (timing.p50_ms, timing.p99_ms))]

    return table(
        ["Load", "Gyre, a second", "p50", "p99", "Valkey, a second", "p50", "p99", "Ratio"],
        (
            [load, *cells(ours), *cells(theirs), marked(ours.per_second / theirs.per_second)]
            for load, (ours, theirs) in pairs.items()
        ),
    )


def rival_of(ledger: Ledger, case: Case) -> Timing | None:
    like_for_like = case.interface == "cli" and case.feature != "import"
    rival = replace(case, store="valkey", interface="cli" if like_for_like else "redis")
    return ledger.figures.get(rival) if case.store == "gyre" else None


def gaps_table(ledger: Ledger) -> str:
    gaps = [
        (ours.per_second / theirs.per_second, case, ours, theirs)
        for case, ours in ledger.figures.items()
        if (theirs := rival_of(ledger, case)) and ours.per_second < theirs.per_second
    ]
    return table(
        ["Feature", "Interface", "Data set", "Gyre", "Valkey", "Ratio"],
        (
            [case.feature, TITLES[case.interface], case.data_set()]
            + [rounded(ours.per_second), rounded(theirs.per_second), marked(ratio)]
            for ratio, case, ours, theirs in sorted(gaps, key=lambda gap: gap[0])
        ),
    )


def data_set_table(ledger: Ledger, value_bytes: int, records: int) -> str:
    def cell(case: Case) -> str:
        if (timing := ledger.figures.get(case)) is None:
            return "failed" if case in ledger.failures else ""
        rival = rival_of(ledger, case)
        return rounded(timing.per_second) + (f" ({marked(timing.per_second / rival.per_second)})" if rival else "")

    columns = [*(("gyre", interface) for interface in INTERFACES), ("valkey", "redis"), ("valkey", "cli")]
    rows = (
        [feature, *(cell(Case(store, value_bytes, records, feature, interface)) for store, interface in columns)]
        for feature in NAMES
    )
    header = ["Feature", *(TITLES[interface] for interface in INTERFACES), "Valkey", "valkey-cli"]
    return table(header, (row for row in rows if any(row[1:])))


def markdown(about: dict[str, str], ledger: Ledger) -> str:
    parts = ["# Survey", "\n".join(f"- {name.capitalize()}: `{fact}`" for name, fact in about.items()), *ledger.notes]
    if ledger.failures:
        parts += ["## Failures", "\n".join(f"- {case}: {cause}" for case, cause in ledger.failures.items())]
    if pairs := headline_pairs(ledger):
        parts += [f"## Headline: {next(iter(ledger.headline)).data_set()}", headline_table(pairs)]
    if ledger.figures:
        parts += ["## Where Gyre loses, the worst first", LEGEND, gaps_table(ledger)]
    for size, records in sorted({(case.value_bytes, case.records) for case in ledger.figures}):
        parts += [f"## {Case('', size, records).data_set()}", data_set_table(ledger, size, records)]
    return "\n\n".join(parts) + "\n"


def write(directory: Path, about: dict[str, str], ledger: Ledger) -> None:
    def row(case: Case, timing: Timing) -> dict[str, object]:
        return asdict(case) | asdict(timing) | {"per_second": timing.per_second}

    results = {
        **about,
        "headline": [row(case, timing) for case, rounds in ledger.headline.items() for timing in rounds],
        "figures": [row(case, timing) for case, timing in ledger.figures.items()],
        "failures": [asdict(case) | {"cause": cause} for case, cause in ledger.failures.items()],
        "notes": ledger.notes,
    }
    (directory / "survey.json").write_text(json.dumps(results, indent=1) + "\n")
    (directory / "survey.md").write_text(markdown(about, ledger))
    picture = directory / "headline.svg"
    picture.unlink(missing_ok=True)
    if pairs := headline_pairs(ledger):
        picture.write_text(
            plot.ratios({load: (ours.per_second, theirs.per_second) for load, (ours, theirs) in pairs.items()})
        )
