"""GET and SET over the Redis protocol, on both stores in turn, so that both meet the same machine."""

from dataclasses import replace

from surveyor.figures import Case, Ledger, tell
from surveyor.load import Order, drive, fill
from surveyor.setting import Setting
from surveyor.stores import Gyre, Valkey, running

VALUE_BYTES = 100
# The share of puts, the connections, and the depth of their pipelines.
LOADS = {
    "put": (1, 48, 1),
    "half put, half get": (0.5, 48, 1),
    "get": (0, 48, 1),
    "put, pipelined by 16": (1, 48, 16),
    "half and half, pipelined": (0.5, 48, 16),
    "get, pipelined": (0, 48, 16),
    "put, one connection": (1, 1, 1),
}


def measure(setting: Setting, ledger: Ledger) -> None:
    keys = Order("get", VALUE_BYTES, setting.headline_keys, seconds=setting.headline_seconds)
    whole = Case("both stores", VALUE_BYTES, keys.count, "headline")
    with ledger.attempt(whole), running(Gyre, setting) as gyre, running(Valkey, setting) as valkey:
        for store in (gyre, valkey):
            fill(store, keys)
        for _ in range(setting.rounds):
            for name, (share, callers, depth) in LOADS.items():
                for store in (gyre, valkey):
                    case = replace(whole, store=store.name, feature=name)
                    with ledger.attempt(case):
                        timing = drive(store, "redis", replace(keys, share_of_puts=share, callers=callers, depth=depth))
                        ledger.headline.setdefault(case, []).append(timing)
                        tell(case, timing)
                    store.rest()
