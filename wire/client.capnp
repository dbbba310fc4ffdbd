@0xc5e8137a4f92d6b1;
# Between a client and a peer. The C++ types of the same names say what the fields mean.
# Only ever append fields. Durations are in microseconds, and -1 stands for none.

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("gyre::schema");
using import "orders.capnp".Order;
using import "query.capnp".Aggregate;
using import "query.capnp".Plan;
using import "query.capnp".Scan;
using import "query.capnp".Subtotals;
using import "state.capnp".ClusterState;
using import "state.capnp".Report;
using import "state.capnp".Stamp;
using import "update.capnp".Update;
using import "update.capnp".Updated;

struct Request {
  table @0 :Data;
  consistency @1 :UInt8;
  timeout @2 :Int64;
  trace @3 :Bool;
  union {
    get :group { key @4 :Data; local @5 :Bool; }
    put :group { key @6 :Data; value @7 :Data; }
    delete @8 :Data;
    increment :group { key @9 :Data; by @10 :Int64; }
    update @11 :Update;
    scan @12 :Scan;
    aggregate @13 :Aggregate;
    order @14 :Order;
  }

  # For the actions on one record that have them.
  ttl @15 :Int64 = -1;
  ifVersion @16 :Stamp;
  ifAbsent @17 :Bool;
  context @18 :Data;
  expires @19 :Int64 = -1;
  sort @20 :Data;  # Null if there is none.
}

struct Reply {
  outcome @0 :UInt8;
  error @1 :Data;
  path @2 :List(Hop);
  union {
    nothing @3 :Void;
    entry @4 :Entry;
    page :group { entries @5 :List(Entry); cursor @6 :Data; plan @9 :Plan; }
    status @7 :Status;
    findings @8 :Findings;
    updated @10 :Updated;
    subtotals @11 :Subtotals;
    compaction @12 :Compaction;
  }

  struct Hop { peer @0 :Data; part @1 :UInt8; }
  struct Entry { key @0 :Data; value @1 :Data; version @2 :Stamp; expires @3 :UInt64; siblings @4 :List(Data); context @5 :Data; sort @6 :Data; siblingExpiries @7 :List(UInt64); }
  struct Compaction { done @0 :Bool; progress @1 :Float64; bytesBefore @2 :UInt64; bytesAfter @3 :UInt64; }
  struct Findings {
    struct Example { table @0 :Data; key @1 :Data; index @2 :Data; }
    done @0 :Bool;
    progress @1 :Float64;
    records @2 :UInt64;
    differences @3 :UInt64;
    examples @4 :List(Example);
    unreachable @5 :List(Data);
  }
  struct Status {
    self @0 :UInt64;
    state @1 :ClusterState;
    peers @2 :List(Peer);
    settled @3 :Bool;
    shareWithoutQuorum @4 :Float64;
    notes @5 :List(Data);
    staged @6 :Bool;
  }
  struct Peer { id @0 :UInt64; address @1 :Data; liveness @2 :UInt8; report @3 :Report; evictIn @4 :Int64 = -1; }
}
