// Scans walk the key space a span at a time. A quorum each sends a page, and the pages are merged as far as
// the shortest one reaches. A key on which they disagree, or that has expired, is read again as a get, so
// each entry is as fresh as a get's answer. The cursor is a position, and so works through any peer and in
// any epoch.
#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "node/data/executor.h"
#include "node/data/round.h"

namespace gyre {

class Scanner {
 public:
  Scanner(const Context& context, const Replica& replica, Executor& executor)
      : context_(context), replica_(replica), executor_(executor) {}

  void start(const Table& table, Request request, Instant deadline, ReplyTo reply_to);
  size_t bytes_in_flight() const;

  // Returns false, and leaves the page alone, if no scan asked for it.
  bool on(PeerId from, Fetched& page);
  void on(PeerId from, const Refused& refused);
  void epoch_changed();
  void advance();
  void tick();

 private:
  struct Walk {
    Scan scan;
    Consistency consistency{};
    bool trace = false;
    Instant pause_at;  // It then answers with what it has, so that a sparse scan still shows progress.
    Instant deadline;
    ReplyTo reply_to;

    std::string position;
    std::string end;
    std::map<std::string, Entry> found;  // By stored key, before `position`.
    size_t bytes = 0;
    size_t examined_bytes = 0;
    Peers sources;
    std::optional<Reply> failure;

    std::optional<Fetch> fetch;  // While a round is open.
    Round round;
    std::vector<std::pair<PeerId, Fetched>> pages;
    size_t rereads = 0;

    // Takes in what a get of `key` returned.
    void keep(std::string key, Reply reply);
  };

  Walk* find(Ticket ticket);
  void open_round(Walk& walk);
  void merge(Walk& walk);
  void reread(Walk& walk, const std::string& key);
  bool has_page(const Walk& walk) const;
  Reply take_reply(Walk& walk) const;

  const Context& context_;
  const Replica& replica_;
  Executor& executor_;
  std::list<Walk> walks_;
};

}  // namespace gyre
