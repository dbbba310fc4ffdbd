@0xe7a25c0d9b41f363;
# Scans, queries and aggregates. The C++ types of the same names say what the fields mean.
# Only ever append fields. Durations are in microseconds, and -1 stands for none.

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("gyre::schema");

struct Selection {
  # The first three are null if they are not given.
  key @0 :Data;
  from @1 :Data;
  to @2 :Data;
  prefix @3 :Data;
  where @4 :List(Where);

  struct Where { field @0 :Data; test @1 :UInt8; value @2 :Data; onlyText @3 :Bool; }
}

struct Scan {
  selection @0 :Selection;
  cursor @1 :Data;
  limit @2 :UInt32;
  local @3 :Bool;
  reverse @4 :Bool;
  orderBy @5 :Data;
  fields @6 :List(Data);
  keysOnly @7 :Bool;
}

struct Aggregate { selection @0 :Selection; groupBy @1 :Data; fields @2 :List(Data); cursor @3 :Data; }

struct Plan {
  access @0 :UInt8;
  index @1 :Data;
  sorts @2 :Bool;
  examined @3 :UInt64;
  building @4 :Data;
  visits @5 :List(Visit);

  struct Visit { begin @0 :Data; buckets @1 :UInt32; pinned @2 :Bool; }
}

struct Totals {
  groups @0 :List(Group);
  notJson @1 :UInt64;

  struct Group { term @0 :Data; count @1 :UInt64; measures @2 :List(Measure); }
  struct Measure {
    records @0 :UInt64;
    numbers @1 :UInt64;
    billionthsHigh @2 :Int64;
    billionthsLow @3 :UInt64;
    rest @4 :Float64;
    least @5 :Data;
    greatest @6 :Data;
  }
}

struct Subtotals { totals @0 :Totals; cursor @1 :Data; plan @2 :Plan; }
