@0xd3f1c9a27b5e8a41;
# The cluster's state. The C++ types of the same names say what the fields mean.
# Only ever append fields. Durations are in microseconds, and -1 stands for none.
# A list that has a `kept` beside it holds only what it adds to a base: see difference.h.

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("gyre::schema");

struct Ring {
  struct Holder { id @0 :UInt64; weight @1 :Float64; zone @2 :Data; }
  struct Node { token @0 :UInt64; peer @1 :UInt64; }
  replicas @0 :UInt32;
  tokensPerWeight @1 :UInt32;
  holders @2 :List(Holder);
  nodes @3 :List(Node);
  keptHolders @4 :List(UInt32);
  keptNodes @5 :List(UInt32);
}

struct Directory {
  struct Pin { begin @0 :Data; end @1 :Data; peers @2 :List(UInt64); }
  struct Spread { begin @0 :Data; end @1 :Data; buckets @2 :UInt32; }
  pins @0 :List(Pin);
  spreads @1 :List(Spread);
}

struct Layout {
  struct Tract { begin @0 :Data; end @1 :Data; buckets @2 :List(Bucket); }
  struct Bucket { peers @0 :List(UInt64); }
  ring @0 :Ring;
  directory @1 :Directory;
  tracts @2 :List(Tract);
  since @3 :UInt32;
  keptTracts @4 :List(UInt32);
}

struct Grant { name @0 :Data; clearance @1 :UInt8; hash @2 :Data; revoked @3 :Bool; }

struct ClusterState {
  struct Member { id @0 :UInt64; address @1 :Data; weight @2 :Float64; zone @3 :Data; role @4 :UInt8; replaces @5 :UInt64; }
  struct Table { id @0 :UInt32; name @1 :Data; conflicts @2 :UInt8; ttl @3 :Int64 = -1; sortKey @4 :UInt8; indexes @5 :List(Index); splitAt @6 :List(Data); }
  struct Index { id @0 :UInt32; name @1 :Data; field @2 :Data; global @3 :Bool; since @4 :UInt32; ready @5 :Bool; }
  cluster @0 :UInt64;
  ancestors @1 :List(UInt64);
  epoch @2 :UInt32;
  replicas @3 :UInt32;
  evictAfter @4 :Int64;
  transferBytesPerSecond @5 :UInt64;
  members @6 :List(Member);
  layout @7 :Layout;
  moveSince @8 :UInt32;
  moveTarget @9 :Layout;  # Its base is `layout`, as is that of the blueprint's.
  tables @10 :List(Table);
  lastTable @11 :UInt32;
  purgeRounds @12 :List(UInt32);
  purgeRunning @13 :Bool;
  purgeFence @14 :UInt32;
  purgeHorizon @15 :UInt32;
  rebalance @16 :UInt8;
  rangeBytes @17 :UInt64;
  directory @18 :Directory;
  blueprint @19 :Blueprint;
  grants @20 :List(Grant);
  protocol @21 :UInt32;
  founders @22 :List(UInt64);
  keptMembers @23 :List(UInt32);

  struct Blueprint { unused @0 :UInt32; from @1 :UInt32; target @2 :Layout; }
}

struct Report {
  version @0 :Data;
  epoch @1 :UInt32;
  records @2 :UInt64;
  bytes @3 :UInt64;
  requestsPerSecond @4 :UInt32;
  move @5 :UInt32;
  progress @6 :Float64;
  movedBytes @7 :UInt64;
  hasStrays @8 :Bool;
  hints @9 :UInt64;
  remains @10 :UInt64;
  purgeRound @11 :UInt32;
  diskFault @12 :Data;
  clock @13 :UInt64;
  builds @14 :List(Build);
  medianLatency @15 :Int64;
  p99Latency @16 :Int64;
  measuredLayout @17 :UInt32;
  tracts @18 :List(Tract);
  ringBytes @19 :UInt64;
  ringShare @20 :Float64;
  hotKeys @21 :List(Spot);
  hotRanges @22 :List(Spot);
  keyRequests @23 :UInt32;
  fileBytes @24 :UInt64;
  newestProtocol @25 :UInt32;
  draining @26 :Bool;

  struct Tract { number @0 :UInt32; bytes @1 :UInt64; median @2 :Data; bytesBeforeMedian @3 :UInt64; }
  struct Spot { position @0 :Data; reads @1 :UInt32; writes @2 :UInt32; }
  struct Build { index @0 :UInt32; progress @1 :Float64; }
}

struct Stamp { epoch @0 :UInt32; time @1 :UInt64; origin @2 :UInt64; step @3 :UInt64; }
