// Aggregates. The key space is taken in chunks, many at once, and each goes to a quorum of its replicas in
// turn. The first cuts it into parts and gives their digests, the others strike out the parts that they hold
// otherwise, and the last adds up the rest. So each record is read once, where it lies, and only totals
// travel.
//
// What was struck out is read row by row, as a scan reads it. So is a range that is spread, and a chunk that
// meets any trouble, since the scanner knows how to go round a slow peer, and what to say when there is no
// quorum.
#pragma once

#include <list>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "node/query/backlog.h"
#include "node/query/scanner.h"

namespace gyre {

class Aggregator {
 public:
  Aggregator(const Context& context, Scanner& scanner) : context_(context), scanner_(scanner) {}

  void start(const Table& table, Request request, Instant deadline, ReplyTo reply_to);
  size_t bytes_in_flight() const;

  void on(PeerId from, Tallied answer);
  void on(const Refused& refused);
  void epoch_changed();
  void advance();
  void tick();

 private:
  struct Run {
    Request request;
    std::shared_ptr<const Aggregate> aggregate;
    TableId table{};
    Instant pause_at;
    Instant deadline;
    ReplyTo reply_to;

    Backlog backlog;
    bool begun = false;
    size_t under_way = 0;
    std::map<PeerId, size_t> load;
    Subtotals result;
    size_t bytes = 0;
    std::set<Address> sources;
    std::optional<Reply> failure;

    void add(const Totals& part);
  };
  struct Chunk {
    Run* run;
    Tally tally;
    Peers turns;  // The next is last.
    Instant asked_at;
  };

  bool may_begin(const Run& run) const;
  void begin_task(Run& run);
  void read_rows(Run& run, const std::optional<KeyRange>& range);
  void take_rows(Run& run, const std::optional<KeyRange>& range, Reply reply) const;
  void add_rows(Run& run, const Table& table, const Page& page) const;
  bool is_much_of(const Table& table, const Page& page) const;
  void ask(Chunk chunk);
  void give_up_where(const std::predicate<Chunk> auto& test);
  Reply take_reply(Run& run) const;

  const Context& context_;
  Scanner& scanner_;
  std::list<Run> runs_;
  std::map<uint64_t, Chunk> chunks_;
};

}  // namespace gyre
