"""Runs the load generator, which is in bench/load."""

import itertools
import json
from dataclasses import asdict, dataclass, replace

from surveyor.figures import Timing
from surveyor.setting import PATIENCE_SECONDS, Failure
from surveyor.stores import Store

# No two runs choose the same records, or the second would find them in a cache.
_runs = itertools.count()


@dataclass(frozen=True)
class Order:
    verb: str  # As in bench/load/run.h.
    value_bytes: int
    count: int  # It chooses uniformly among so many records,
    first: int = 0  # from this one on,
    once: bool = False  # or else takes each once, and then ends.
    seconds: float = PATIENCE_SECONDS
    share_of_puts: float = 0  # Which take the verb's place.
    callers: int = 1
    depth: int = 1  # How many requests a caller sends before it waits. A latency is that of them all.
    page: int = 0  # Records, in a walk.
    table: str = "default"
    sorted: bool = False  # Whether the table has sort keys.
    siblings: int = 1  # How many values a get must find.


def batches(verb: str, value_bytes: int, count: int) -> Order:
    return Order(verb, value_bytes, count, callers=8, depth=max(4, min(100, 10**6 // value_bytes)))


def drive(store: Store, interface: str, order: Order, path: str = "") -> Timing:
    """The interface `file` writes the records to `path`."""
    setting = store.setting
    if interface == "cli":
        interface, path, order = store.cli_way, str(store.cli), replace(order, callers=1)
    whole = asdict(order) | {
        "way": interface,
        "path": path,
        "ports": ",".join(map(str, store.ports)),
        "waits": store.waits,
        "data_seed": setting.seed,
        "choice_seed": setting.seed * 10**6 + next(_runs),
    }
    printed = setting.run(
        setting.benchmarks,
        "--test-suite=load",
        "--no-skip",
        "--minimal",
        patience=order.seconds + 120,
        GYRE_LOAD=json.dumps(whole),
    )
    return Timing(**json.loads(printed))


def fill(store: Store, order: Order) -> Timing:
    """Writes each of the order's records, in the store's fastest way."""
    shape = batches("put", order.value_bytes, order.count)
    timing = drive(store, store.fastest, replace(shape, once=True, table=order.table, sorted=order.sorted))
    if timing.done < order.count:
        raise Failure(f"only {timing.done:,} records were loaded in {timing.seconds:.0f} s")
    store.rest()
    return timing
