@0xf2b7904ce61a5d39;
# Between peers, and what they store. The C++ types of the same names say what the fields mean.
# Only ever append fields. Durations are in microseconds, and -1 stands for none.

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("gyre::schema");
using import "client.capnp".Reply;
using import "client.capnp".Request;
using import "query.capnp".Aggregate;
using import "query.capnp".Selection;
using import "query.capnp".Totals;
using import "state.capnp".ClusterState;
using import "state.capnp".Report;
using import "state.capnp".Stamp;
using import "update.capnp".Effect;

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
    read :group { keys @3 :Data; claims @4 :List(Claim); toWrite @26 :Bool; }
    found :group { differences @5 :List(Difference); highest @6 :Stamp; answered @39 :UInt32; }
    write @7 :List(Data);
    written @8 :Void;
    forward @9 :Request;
    forwarded @10 :Reply;
    compare :group { part @11 :Part; salts @37 :UInt64; }
    compared @12 :List(Part);
    fetch @13 :Fetch;
    fetched :group { records @14 :List(Data); end @15 :Data; }
    offer @16 :Void;
    taken @17 :Void;
    seek @18 :UInt32;
    vacant :group { seed @19 :UInt32; router @36 :Bool; }  # The circle is in `id`.
    join @20 :Join;
    news @21 :ClusterState;
    propose :group { ballot @22 :Ballot; value @23 :Data; }
    vote @24 :Vote;
    probe @25 :Probe;
    prepare :group { key @27 :Data; ballot @28 :Stamp; }
    promise @29 :Promise;
    accept @30 :Data;
    disowned @31 :Void;  # The life is in `id`.
    search @32 :Search;
    nominees @33 :Nominees;
    tally @34 :Tally;
    tallied @35 :Tallied;
    amendment @38 :Data;
  }

  struct Claim { keyBytes @0 :UInt32; epoch @1 :UInt32; time @2 :UInt64; origin @3 :UInt64; step @4 :UInt64; }
  struct Difference { claim @0 :UInt32; stamp @1 :Stamp; record @2 :Data; }
  struct Part { begin @0 :Data; end @1 :Data; hash @2 :UInt64; entries @3 :UInt64; values @4 :UInt64; bytes @5 :UInt64; }
  struct Fetch { begin @0 :Data; end @1 :Data; except @2 :List(UInt64); pageBytes @3 :UInt32; salts @4 :UInt64; }
  struct Range { begin @0 :Data; end @1 :Data; }
  struct Search {
    table @0 :UInt32;
    index @1 :UInt32;
    selection @2 :Selection;
    orderBy @3 :Data;
    direction @4 :UInt8;
    rest @5 :Range;
    ranks @6 :Range;
    limit @7 :UInt32;
    pageBytes @8 :UInt32;
  }
  struct Nominee { position @0 :Data; bytes @1 :UInt32; record @2 :Data; }
  struct Nominees { reached @0 :Data; nominees @1 :List(Nominee); examined @2 :UInt64; }
  struct Tally { range @0 :Range; parts @1 :List(Part); aggregate @2 :Aggregate; }
  struct Tallied { parts @0 :List(Part); disputed @1 :List(Range); totals @2 :Totals; }
  struct Join { address @0 :Data; weight @1 :Float64; zone @2 :Data; replaces @3 :UInt64; router @4 :Bool; }
  struct Promise { ballot @0 :Stamp; version @1 :Data; accepted @2 :Data; }
}

struct Ballot { round @0 :UInt64; nonce @1 :UInt64; }
struct Vote { epoch @0 :UInt32; promised @1 :Ballot; accepted @2 :Ballot; wholeValue @3 :ClusterState; value @4 :Data; }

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

struct Identity { id @0 :UInt64; boot @1 :UInt32; standing @2 :UInt8; state @3 :ClusterState; placedIn @4 :UInt32; unvouchedSince @5 :Int64 = -1; tenure @6 :UInt32; }

struct Proposal {
  struct Batch { proposer @0 :UInt64; id @1 :UInt64; epoch @2 :UInt32; effects @3 :List(Effect); }
  version @0 :Data;
  lastBatches @1 :List(Batch);
}
