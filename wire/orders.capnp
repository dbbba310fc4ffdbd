@0x9f3a6c1de2b74085;
# An operator's requests. The C++ types of the same names say what the fields mean.
# Only ever append fields. Durations are in microseconds, and -1 stands for none.

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("gyre::schema");
using import "state.capnp".Grant;

struct Order {
  union {
    inspect @0 :Void;
    leave @1 :Void;
    remove :group { peers @2 :List(UInt64); force @3 :Bool; }
    reweigh :group { peer @4 :UInt64; weight @5 :Float64; }
    configure @6 :Configure;
    showPlan @7 :Void;
    commit @8 :UInt32;
    cancel @9 :Void;
    createTable @10 :CreateTable;
    dropTable @11 :Void;
    createIndex :group { name @12 :Data; field @13 :Data; global @14 :Bool; partitioning @15 :UInt8; }
    dropIndex @16 :Data;
    pinKeys :group { keys @17 :List(Data); peers @18 :List(UInt64); }
    spreadKeys @19 :SpreadKeys;
    createToken @20 :Grant;
    revokeToken @21 :Data;
    audit :group { id @22 :UInt64; repair @23 :Bool; }
    compact @24 :UInt64;
  }

  struct Configure {
    # Each list has one element, or none to leave the setting as it is.
    replicas @0 :List(UInt32);
    evictAfter @1 :List(Int64);
    transferBytesPerSecond @2 :List(UInt64);
    rebalance @3 :List(UInt8);
    rangeBytes @4 :List(UInt64);
  }
  struct CreateTable { conflicts @0 :UInt8; ttl @1 :Int64 = -1; sortKey @2 :UInt8; partitioning @3 :UInt8; splitAt @4 :List(Data); }
  # The first three are null if they are not given.
  struct SpreadKeys { partition @0 :Data; from @1 :Data; to @2 :Data; buckets @3 :UInt32; }
}
