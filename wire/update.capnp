@0xb94d61f0a83c27e5;
# Updates of one key. The C++ types of the same names say what the fields mean.
# Only ever append fields. Durations are in microseconds, and -1 stands for none.

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("gyre::schema");
using import "state.capnp".Stamp;

struct Update {
  key @0 :Data;
  steps @1 :List(Step);

  struct Step { verb @0 :UInt8; operand @1 :Data; guards @2 :UInt8; fetch @3 :Bool; ttl @4 :Int64 = -1; expires @5 :Int64 = -1; keepExpiry @6 :Bool; }
}

struct Updated {
  results @0 :List(Result);
  now @1 :UInt64;

  struct Result { verdict @0 :UInt8; existed @1 :Bool; value @2 :Data; expires @3 :UInt64; bytes @4 :UInt64; sum @5 :Data; }
}

struct Effect { verdict @0 :UInt8; version @1 :Stamp; sum @2 :Int64; updated @3 :Updated; }
