@0xd3f1c9a27b5e8a41;
# Gyre's messages and stored metadata. The C++ types of the same names say what the fields mean.
# Only ever append fields. Durations are in microseconds, and -1 stands for none.

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("gyre::schema");

# The cluster's state

struct Ring {
  struct Holder { id @0 :UInt64; weight @1 :Float64; zone @2 :Data; }
  struct Node { token @0 :UInt64; peer @1 :UInt64; }
  replicas @0 :UInt32;
  tokensPerWeight @1 :UInt32;
  holders @2 :List(Holder);
  nodes @3 :List(Node);
}

struct ClusterState {
  struct Member { id @0 :UInt64; address @1 :Data; weight @2 :Float64; zone @3 :Data; role @4 :UInt8; replaces @5 :UInt64; }
  struct Table { id @0 :UInt32; name @1 :Data; conflicts @2 :UInt8; ttl @3 :Int64 = -1; }
  cluster @0 :UInt64;
  ancestors @1 :List(UInt64);
  epoch @2 :UInt32;
  replicas @3 :UInt32;
  evictAfter @4 :Int64;
  transferBytesPerSecond @5 :UInt64;
  members @6 :List(Member);
  ring @7 :Ring;
  moveSince @8 :UInt32;
  moveTarget @9 :Ring;
  tables @10 :List(Table);
  lastTable @11 :UInt32;
  purgeRounds @12 :List(UInt32);
  purgeRunning @13 :Bool;
  purgeFence @14 :UInt32;
  purgeHorizon @15 :UInt32;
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
}

struct Stamp { epoch @0 :UInt32; time @1 :UInt64; origin @2 :UInt64; step @3 :UInt64; }

# Between a client and a peer

struct Request {
  table @0 :Data;
  consistency @1 :UInt8;
  timeout @2 :Int64;
  trace @3 :Bool;
  union {
    get :group { key @4 :Data; local @5 :Bool; }
    put :group { key @6 :Data; value @7 :Data; }
    delete @8 :Data;
    increment :group { key @15 :Data; by @16 :Int64; }
    scan @9 :Scan;
    inspect @10 :Void;
    leave @11 :Void;
    remove :group { peers @12 :List(UInt64); force @13 :Bool; }
    configure @14 :Configure;
    createTable @17 :UInt8;
    dropTable @18 :Void;
    audit :group { id @19 :UInt64; repair @20 :Bool; }
  }

  # For the actions that have them.
  ttl @21 :Int64 = -1;
  ifVersion @22 :Stamp;
  ifAbsent @23 :Bool;
  context @24 :Data;

  struct Scan { from @0 :Data; to @1 :Data; prefix @2 :Data; cursor @3 :Data; limit @4 :UInt32; local @5 :Bool; }
  struct Configure {
    # Each list has one element, or none to leave the setting as it is.
    replicas @0 :List(UInt32);
    evictAfter @1 :List(Int64);
    transferBytesPerSecond @2 :List(UInt64);
  }
}

struct Reply {
  outcome @0 :UInt8;
  error @1 :Data;
  path @2 :List(Hop);
  union {
    nothing @3 :Void;
    entry @4 :Entry;
    page :group { entries @5 :List(Entry); cursor @6 :Data; }
    status @7 :Status;
    findings @8 :Findings;
  }

  struct Hop { peer @0 :Data; part @1 :UInt8; }
  struct Entry { key @0 :Data; value @1 :Data; version @2 :Stamp; expires @3 :UInt64; siblings @4 :List(Data); context @5 :Data; }
  struct Findings {
    struct Example { table @0 :Data; key @1 :Data; }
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
  }
  struct Peer { id @0 :UInt64; address @1 :Data; liveness @2 :UInt8; report @3 :Report; evictIn @4 :Int64 = -1; }
}

# Between peers

struct Envelope {
  cluster @0 :UInt64;
  epoch @1 :UInt32;
  from @2 :UInt64;
  to @3 :UInt64;
  fromBoot @4 :UInt32;
  toBoot @5 :UInt32;
  sequence @6 :UInt64;
  messages @7 :List(Message);
  lifeNonce @8 :UInt64;
  lifeBeganAt @9 :UInt64;
  lifeReached @10 :UInt64;
}

struct Message {
  # A ticket, or the part of one that the message has.
  id @0 :UInt64;
  epoch @1 :UInt32;
  union {
    refused @2 :Void;
    read :group { key @3 :Data; known @4 :Stamp; toWrite @26 :Bool; }
    found :group { record @5 :Data; stamp @6 :Stamp; }
    write @7 :Data;
    written @8 :Void;
    forward @9 :Request;
    forwarded @10 :Reply;
    compare @11 :Part;
    compared @12 :List(Part);
    fetch @13 :Fetch;
    fetched :group { records @14 :List(Data); end @15 :Data; }
    offer @16 :Void;
    taken @17 :Void;
    seek @18 :UInt32;
    vacant @19 :UInt32;  # The circle is in `id`.
    join @20 :Join;
    news @21 :ClusterState;
    propose :group { ballot @22 :Ballot; value @23 :ClusterState; }
    vote @24 :Vote;
    probe @25 :Probe;
    prepare :group { key @27 :Data; ballot @28 :Stamp; }
    promise @29 :Promise;
    accept @30 :Data;
    disowned @31 :Void;  # The life is in `id`.
  }

  struct Part { begin @0 :Data; end @1 :Data; hash @2 :UInt64; entries @3 :UInt64; values @4 :UInt64; bytes @5 :UInt64; }
  struct Fetch { begin @0 :Data; end @1 :Data; except @2 :List(UInt64); pageBytes @3 :UInt32; }
  struct Join { address @0 :Data; weight @1 :Float64; zone @2 :Data; replaces @3 :UInt64; }
  struct Promise { ballot @0 :Stamp; version @1 :Data; accepted @2 :Data; }
}

struct Ballot { round @0 :UInt64; nonce @1 :UInt64; }
struct Vote { epoch @0 :UInt32; promised @1 :Ballot; accepted @2 :Ballot; value @3 :ClusterState; }

struct Probe {
  struct Rumor { peer @0 :UInt64; incarnation @1 :UInt64; suspected @2 :Bool; address @3 :Data; }
  kind @0 :UInt8;
  sequence @1 :UInt64;
  asker @2 :UInt64;
  subject @3 :UInt64;
  rumors @4 :List(Rumor);
  report @5 :Report;
}

# Stored, like Vote

struct Identity { id @0 :UInt64; boot @1 :UInt32; standing @2 :UInt8; state @3 :ClusterState; layout @4 :UInt32; unvouchedSince @5 :Int64 = -1; }

struct Proposal {
  struct Effect { verdict @0 :UInt8; version @1 :Stamp; sum @2 :Int64; }
  struct Batch { proposer @0 :UInt64; id @1 :UInt64; epoch @2 :UInt32; effects @3 :List(Effect); }
  version @0 :Data;
  lastBatches @1 :List(Batch);
}
