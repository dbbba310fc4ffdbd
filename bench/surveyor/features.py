"""Each feature through each interface that has it. A data set is loaded once, into one store at a time.

The order matters: scans, aggregates and backups check the number of records, so what adds or deletes any
comes last.
"""

import json
import shutil
import time
import urllib.request
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from surveyor.figures import Case, Ledger, Timing
from surveyor.load import Order, batches, drive, fill
from surveyor.setting import INTERFACES, PATIENCE_SECONDS, Failure, Setting, Word, memory_bytes
from surveyor.stores import Gyre, Store, Valkey, running

NAMES = (
    "load get lone-get batch-get scan scan-keys aggregate put lone-put batch-put ttl import export export-csv "
    "backup restore local-index local-query global-index global-query range-get range-scan range-put sorted-get "
    "sorted-scan sorted-put siblings-get siblings-put conditional-put increment delete"
).split()
WHOLE_TABLE = [name for name in NAMES if name.startswith(("export", "backup", "restore", "local", "global"))]
ONLY_GYRE = ("aggregate", "export", "restore", "local", "global", "range", "sorted", "siblings")
NOT_REDIS = ("cli", "client", "http")
NOT_CLI = ("client", "redis", "http")

MOST_BYTES = 10**10
COUNT_THAT_FITS = 1000  # For a size of value at which no count does.
WHOLE_TABLE_RECORDS, WHOLE_TABLE_BYTES = 10**6, 10**9
SAMPLE_RECORDS, SAMPLE_BYTES = 100_000, 5 * 10**7  # What is imported, or put into a table of another kind.
NEW_RECORDS = 10**9  # So many numbers lie between the runs of new ones.


def expect(what: str, found: int, wanted: int) -> None:
    if found != wanted:
        raise Failure(f"{what}: {found:,}, and not {wanted:,}")


class Tour:
    """One data set in one store. These are the features that both stores have."""

    def __init__(self, store: Store, ledger: Ledger, case: Case, wanted: Sequence[str]) -> None:
        self.store = store
        self.setting = store.setting
        self.ledger = ledger
        self.case = case
        self.wanted = wanted
        # Forty-eight large values at once would only measure a queue.
        callers = 48 if case.value_bytes < 100_000 else 8
        self.order = Order("get", case.value_bytes, case.records, seconds=self.setting.seconds, callers=callers)
        self.sample = min(case.records, SAMPLE_RECORDS, SAMPLE_BYTES // case.value_bytes)

    def has(self, interface: str) -> bool:
        return interface in self.setting.interfaces

    def wants(self, *features: str) -> bool:
        return any(feature in self.wanted for feature in features)

    def timed(self, feature: str, order: Order, interfaces: Sequence[str] = INTERFACES) -> None:
        """An order that takes each record once gives each interface its own part of them."""
        for interface in filter(self.has, interfaces if self.wants(feature) else ()):
            part = order.count // len(INTERFACES)
            own = replace(order, first=order.first + part * INTERFACES.index(interface), count=part)
            records = self.case.records if order.table == "default" else order.count
            case = replace(self.case, feature=feature, interface=interface, records=records)
            with self.ledger.attempt(case):
                self.ledger.add(case, drive(self.store, interface, own if order.once else order))

    def whole(self, feature: str, interface: str, records: int, work: Callable[[], object]) -> None:
        case = replace(self.case, feature=feature, interface=interface)
        with self.ledger.attempt(case):
            start = time.monotonic()
            work()
            self.ledger.add(case, Timing(records, time.monotonic() - start))

    def run(self) -> None:
        self.ledger.add(replace(self.case, feature="load", interface=self.store.fastest), fill(self.store, self.order))
        get, put = self.order, replace(self.order, verb="put")
        batch = replace(batches("get", get.value_bytes, get.count), seconds=get.seconds)
        self.timed("get", get)
        self.timed("lone-get", replace(get, callers=1), NOT_CLI)
        self.timed("batch-get", batch, NOT_CLI)
        self.timed("scan-keys", replace(get, verb="walk", callers=1, page=1000), ["redis"])
        self.read_whole_table()
        self.timed("put", put)
        self.timed("lone-put", replace(put, callers=1), NOT_CLI)
        self.timed("batch-put", replace(batch, verb="put"), NOT_CLI)
        self.timed("ttl", replace(put, verb="put_expiring"))
        self.store.rest()
        self.manage()
        self.timed(
            "conditional-put", replace(get, verb="put_if_absent", first=NEW_RECORDS, count=NEW_RECORDS, once=True)
        )
        if get.value_bytes == min(self.setting.values):
            self.timed("increment", replace(get, verb="increment", first=2 * NEW_RECORDS))
        self.timed("delete", replace(get, verb="erase", once=True))

    def read_whole_table(self) -> None:
        pass

    def manage(self) -> None:
        raise NotImplementedError


class ValkeyTour(Tour):
    store: Valkey

    def has(self, interface: str) -> bool:
        """Its CLI stands against Gyre's, and the Redis protocol against all the others."""
        if interface == "redis":
            return self.setting.interfaces != ["cli"]
        return interface == "cli" and super().has(interface)

    def manage(self) -> None:
        if self.wants("import"):
            case = replace(self.case, feature="import", interface="redis")
            with self.ledger.attempt(case):
                self.ledger.add(case, fill(self.store, replace(self.order, count=self.sample)))
        if self.wants("backup") and self.has("cli"):
            self.whole(
                "backup", "cli", self.case.records, lambda: self.store.command("--rdb", self.store.directory / "rdb")
            )
            self.store.rest()


class GyreTour(Tour):
    store: Gyre

    def read_whole_table(self) -> None:
        alone = replace(self.order, callers=1)
        self.timed("scan", replace(alone, verb="walk", page=min(10_000, 10**7 // alone.value_bytes)), NOT_REDIS)
        self.timed("aggregate", replace(alone, verb="aggregate"), NOT_REDIS)
        for feature, form, header_lines in (("export", "gyre", 0), ("export-csv", "csv", 1)):
            if self.wants(feature) and self.has("cli"):
                self.whole(feature, "cli", alone.count, lambda: self.export(form, header_lines))

    def export(self, form: str, header_lines: int) -> None:
        count_lines: list[Word] = ["bash", "-o", "pipefail", "-c", '"$@" | wc -l', "export"]
        lines = int(self.setting.run(*count_lines, *self.store.words("export", "--format", form)))
        expect("lines", lines, self.case.records + header_lines)

    def manage(self) -> None:
        stages: list[tuple[str, Callable[[], None]]] = [
            ("import", self.import_sample),
            ("backup", self.back_up),
            ("local-index", lambda: self.index("local")),
            ("global-index", lambda: self.index("global", "--global")),
            ("range-get", self.range_table),
            ("sorted-get", self.sorted_table),
            ("siblings-get", self.siblings_table),
        ]
        for feature, stage in stages:
            with self.ledger.attempt(replace(self.case, feature=feature)):
                stage()

    def import_sample(self) -> None:
        """It replaces records that the table has, so the table keeps its size."""
        if not self.wants("import"):
            return
        file = self.store.directory / "sample"
        drive(self.store, "file", Order("put", self.case.value_bytes, self.sample, once=True), str(file))

        def by_cli() -> None:
            printed = self.store.command("import", file, "--format", "gyre", "--json")
            expect("imported", json.loads(printed)["imported"], self.sample)

        for interface, work in (("cli", by_cli), ("http", lambda: self.post(file))):
            if self.has(interface):
                self.whole("import", interface, self.sample, work)

    def post(self, file: Path) -> None:
        url = f"http://127.0.0.1:{self.store.ports[0]}/v1/tables/default/records"
        with_no_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with with_no_proxy.open(url, file.read_bytes(), PATIENCE_SECONDS) as answer:
            expect("written", json.load(answer)["written"], self.sample)

    def back_up(self) -> None:
        if not self.wants("backup", "restore") or not self.has("cli"):
            return
        saved, records = self.store.directory / "backup", self.case.records

        def command(member: str, *words: Word) -> None:
            expect(member, json.loads(self.store.command(*words, "--table", "default", "--json"))[member], records)

        self.whole("backup", "cli", records, lambda: command("records", "backup", saved))
        if self.wants("restore"):
            self.whole("restore", "cli", records, lambda: command("restored", "restore", saved, "--as", "copy"))
            self.drop("table", "copy")
        shutil.rmtree(saved)

    def drop(self, kind: str, name: str) -> None:
        self.store.command(kind, "drop", name)
        self.store.rest()

    def index(self, kind: str, *flags: str) -> None:
        if not self.wants(f"{kind}-index", f"{kind}-query"):
            return
        create = ("index", "create", kind, "--field", "customer", *flags)
        self.whole(f"{kind}-index", "cli", self.case.records, lambda: self.store.command(*create))
        self.store.rest()
        plan = json.loads(self.store.command("query", "--where", "customer=c0", "--explain", "--json"))
        if plan["access"] != f"{kind}_index":
            raise Failure("a query does not use the index")
        self.timed(f"{kind}-query", replace(self.order, verb="query"), NOT_REDIS)
        self.drop("index", kind)

    def other_table(self, name: str, flags: Sequence[str], order: Order, verbs: dict[str, str]) -> None:
        if not self.wants(*(f"{name}-{feature}" for feature in verbs)):
            return
        order = replace(order, table=name, count=self.sample)
        self.store.command("table", "create", name, *flags)
        for _ in range(order.siblings):
            fill(self.store, order)
        self.store.command("status", "--wait")
        for feature, verb in verbs.items():
            # A put adds a sibling, and a key takes only so many.
            once = verb == "put" and order.siblings > 1
            self.timed(f"{name}-{feature}", replace(order, verb=verb, once=once), NOT_REDIS)
        self.drop("table", name)

    def range_table(self) -> None:
        self.other_table(
            "range", ["--partition", "range"], self.order, {"get": "get", "scan": "scan_range", "put": "put"}
        )

    def sorted_table(self) -> None:
        verbs = {"get": "get", "scan": "scan_key", "put": "put"}
        self.other_table("sorted", ["--sort-key", "number"], replace(self.order, sorted=True), verbs)

    def siblings_table(self) -> None:
        self.other_table(
            "siblings", ["--conflicts", "keep"], replace(self.order, siblings=2), {"get": "get", "put": "put"}
        )


def wanted_of(setting: Setting, case: Case, first_count: bool) -> list[str]:
    wanted = [name for name in NAMES if name in setting.only]
    if case.store == Valkey.name:
        wanted = [name for name in wanted if name != "scan" and not name.startswith(ONLY_GYRE)]
    if not first_count:  # Tables of the other kinds would only be the same sample again.
        wanted = [name for name in wanted if not name.startswith(("range", "sorted", "siblings"))]
    large = case.records > WHOLE_TABLE_RECORDS or case.records * case.value_bytes > WHOLE_TABLE_BYTES
    return [name for name in wanted if setting.thorough or not large or name not in WHOLE_TABLE]


def lack_of_room(setting: Setting, case: Case) -> str:
    """By rough estimates of what three copies take."""
    copies = 3 * case.records * (case.value_bytes + 100)
    if case.store == Valkey.name and 1.3 * copies > 0.9 * memory_bytes("MemAvailable"):
        return "memory"
    return "disk space" if 3 * copies > shutil.disk_usage(setting.scratch).free else ""


def measure(setting: Setting, ledger: Ledger) -> None:
    tours: list[tuple[type[Store], type[Tour]]] = [(Gyre, GyreTour), (Valkey, ValkeyTour)]
    for size in setting.values:
        counts = [count for count in setting.records if count * size <= MOST_BYTES] or [COUNT_THAT_FITS]
        for count in counts:
            for kind, tour in tours:
                case = Case(kind.name, size, count)
                if not (wanted := wanted_of(setting, case, count == counts[0])):
                    continue
                if lack := lack_of_room(setting, case):
                    ledger.notes.append(f"Left out for lack of {lack}: {case}.")
                    continue
                with ledger.attempt(case), running(kind, setting) as store:
                    tour(store, ledger, case, wanted).run()
