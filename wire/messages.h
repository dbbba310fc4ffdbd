// What peers say to each other. Any message may be lost, late, repeated or out of order.
#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "gossip/probe.h"
#include "ring/cluster_state.h"
#include "ring/key.h"
#include "storage/digest.h"
#include "storage/disk.h"
#include "storage/record.h"
#include "wire/amendment.h"
#include "wire/request.h"

namespace gyre {

// Names a question to a replica, and comes back on the answer. A replica answers only in its own epoch.
struct Ticket {
  uint64_t id = 0;
  Epoch epoch = 0;

  bool operator==(const Ticket&) const = default;
};

// The replica is in another epoch, or has too much to do. It did nothing.
struct Refused {
  Ticket ticket;
};

// Reads and writes, of many keys at once.

struct Read {
  struct Claim {
    uint32_t key_bytes = 0;
    Stamp known;  // The version that the asker has.
  };

  Ticket ticket;
  std::string keys;  // One after another.
  std::vector<Claim> claims;
  bool to_write = false;  // The asker is about to write. As a rule it names no keys.
};
struct Found {
  // The replica has another version than was claimed.
  struct Difference {
    uint32_t claim = 0;
    Stamp stamp;
    Record record;  // Only if it adds to the asker's.
  };

  Ticket ticket;
  Stamp highest;          // Of any key.
  uint32_t answered = 0;  // The claims after these were left out, to keep it small. Never the first.
  std::vector<Difference> differences;
};
struct Write {
  Ticket ticket;
  std::vector<Record> records;
};
// Those versions or newer ones are synced.
struct Written {
  Ticket ticket;
};
struct Forward {
  uint64_t id = 0;
  std::unique_ptr<Request> request;
};
struct Forwarded {
  uint64_t id = 0;
  std::unique_ptr<Reply> reply;
};

// Paxos for one key. A ballot is a stamp, and an Accept is answered with Written, or with a higher Promise.

struct Prepare {
  Ticket ticket;
  std::string key;
  Stamp ballot;
};
struct Promise {
  Ticket ticket;
  Stamp ballot;
  Record version;   // Of the key itself.
  Record accepted;  // A proposal.
};
struct Accept {
  Ticket ticket;
  Record proposal;
};

// The value of a record of the kind `proposal`.
struct Proposal {
  // With this, a proposer that is unsure of its batch finds out, and does not apply it twice.
  struct Batch {
    PeerId proposer{};
    uint64_t id = 0;
    Epoch epoch = 0;
    std::vector<Effect> effects;
  };

  Record version;  // What the key holds afterwards.
  std::vector<Batch> last_batches;
};

// Range sync.

struct Compare {
  Ticket ticket;
  Scope scope;
  Digest digest;
};
struct Part {
  KeyRange range;
  Digest digest;
};
// The parts of the range that hold anything, or none if the digests were equal.
struct Compared {
  Ticket ticket;
  std::vector<Part> parts;
};
struct Fetch {
  Ticket ticket;
  Scope scope;
  std::vector<uint64_t> except;  // The sorted hashes of records that the asker has.
  uint32_t page_bytes = 0;       // A page ends with the record that reaches this.
};
struct Fetched {
  Ticket ticket;
  std::vector<Record> records;
  std::string end;  // The page covers the range up to here.
};
// I hold records that are yours in this epoch and not mine.
struct Offer {
  Epoch epoch = 0;
};
// I have synced all of those.
struct Taken {
  Epoch epoch = 0;
};

// Scans, queries and aggregates. node/query/route.h says what positions and ranks are.

struct Query {
  TableId table{};
  TableId index{};  // TableId::local for none.
  Selection selection;
  std::string order_by;
  Direction direction{};
};
struct SearchTerms {
  std::shared_ptr<const Query> query;
  KeyRange rest;
  KeyRange ranks;
  uint32_t limit = 0;  // Of live nominees. Zero for none.
  uint32_t page_bytes = 0;
};
struct Search {
  Ticket ticket;
  std::shared_ptr<const SearchTerms> terms;
};
struct Nominee {
  std::string position;
  uint32_t bytes = 0;  // Of its record, which is left out if it is large or lies elsewhere.
  Record record;
};
struct Nominees {
  Ticket ticket;
  std::string reached;
  std::vector<Nominee> nominees;
  uint64_t examined = 0;
};
// With no parts, the replica cuts some from the front of the range. With an aggregate, it adds them up.
struct Tally {
  Ticket ticket;
  KeyRange range;
  std::vector<Part> parts;
  std::shared_ptr<const Aggregate> aggregate;
};
struct Tallied {
  Ticket ticket;
  std::vector<Part> parts;         // Those that it holds just so.
  std::vector<KeyRange> disputed;  // The others, and what it left out of the totals.
  std::shared_ptr<const Totals> totals;
};

// Finding a cluster and keeping up with it.

// Answered with News, or with Vacant by a peer that has no cluster either.
struct Seek {
  uint32_t seed = 0;  // Which of the sender's --join addresses this went to.
};
struct Vacant {
  uint32_t seed = 0;
  uint64_t circle =
      0;  // Sums its own id and all that its --join list leads to. Zero until all have answered.
  bool router = false;  // And so will found nothing.
};
struct Join {
  Epoch epoch = 0;  // In which the sender knows that it is no member. A late copy must not bring it back.
  Address address;
  double weight = 1;
  std::string zone;
  PeerId replaces = PeerId::none;
  bool router = false;
};
// I saw more of you than this life of yours began with: your directory was put back from an older copy.
struct Disowned {
  uint64_t life = 0;
};
// For a peer that no Amendment would bring up to date.
struct News {
  SharedState state;
};

// Paxos, for the state after `epoch`. A value is the changes from that epoch's state, or empty for none.

struct Ballot {
  uint64_t round = 0;
  uint64_t nonce = 0;

  auto operator<=>(const Ballot&) const = default;
};
// With no value this is a prepare, and with one an accept.
struct Propose {
  Epoch epoch = 0;
  Ballot ballot;
  std::string value;
};
// All that an acceptor remembers, and its answer to either.
struct Vote {
  Epoch epoch = 0;
  Ballot promised;
  Ballot accepted;
  std::string value;
};

// Probes are boxed to keep the messages of reads and writes small.
using Message =
    std::variant<Refused, Read, Found, Write, Written, Forward, Forwarded, Prepare, Promise, Accept, Compare,
                 Compared, Fetch, Fetched, Offer, Taken, Search, Nominees, Tally, Tallied, Seek, Vacant, Join,
                 Disowned, News, Amendment, Propose, Vote, std::unique_ptr<Probe>>;

template <class... Kinds>
bool is_one_of(const Message& message) {
  return (std::holds_alternative<Kinds>(message) || ...);
}

// Each lane has its own connection, so that a transfer never delays a request, nor either a heartbeat.
enum class Lane : uint8_t { control, data, bulk };
inline constexpr size_t kLanes = 3;

// How far a peer's log has come, in one run of its process.
struct Life {
  uint64_t nonce = 0;
  LogPosition began_at = 0;
  LogPosition reached = 0;  // It has acknowledged all before this.
};

// One frame: the messages that a turn of the sender's loop made for one peer and lane.
struct Envelope {
  ClusterId cluster{};
  Epoch epoch = 0;
  PeerId from{};
  PeerId to{};  // None when the sender knows only an address.
  // Each start of a peer has a higher boot. With `sequence`, these show that a frame is no repeat.
  uint32_t from_boot = 0;
  uint32_t to_boot = 0;
  uint64_t sequence = 0;
  Life life;
  std::vector<Message> messages;
};

// What a peer must remember of itself.
struct Identity {
  enum class Standing : uint8_t {
    newcomer,  // Has never been a member.
    admitted,
    departing,  // Was asked to leave.
  };

  PeerId id{};
  uint32_t boot = 0;
  Standing standing = Standing::newcomer;
  SharedState state;    // Null until it has found a cluster.
  Epoch placed_in = 0;  // In which it last saw the placement change.
  Epoch tenure = 0;     // In which it last lost keys of a table that keeps conflicts.
                        // Where its log ended at the first start that no other members have yet vouched for.
  std::optional<LogPosition> unvouched_since;
};

}  // namespace gyre
