// Scans and queries. Enough replicas to give each span a quorum walk the same route, and each nominates the
// records that match in its own copy. Their pages are merged as far as the shortest one reaches.
//
// A nominee stands if a quorum named the same version. Any other is read again as a get and judged anew,
// since one stale replica's match must not win. An acknowledged write is on a quorum, and so one of those
// that were asked names it, or has a newer version.
#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "node/data/executor.h"
#include "node/data/round.h"
#include "node/query/route.h"

namespace gyre {

class Scanner {
 public:
  Scanner(const Context& context, Executor& executor) : context_(context), executor_(executor) {}

  // Given a range of stored keys, it reads just those, and uses no index.
  void start(const Table& table, Request request, Instant deadline, ReplyTo reply_to,
             const std::optional<KeyRange>& within = {});
  size_t bytes_in_flight() const;

  void on(PeerId from, Nominees answer);
  void on(PeerId from, const Refused& refused);
  void epoch_changed();
  void advance();
  void tick();

 private:
  struct Walk {
    Route route;
    Scan scan;
    Consistency consistency{};
    bool trace = false;
    Instant pause_at;  // It then answers with what it has, so that a sparse scan still shows progress.
    Instant deadline;
    ReplyTo reply_to;
    Plan plan;

    KeyRange rest;                       // The positions that are still to be walked.
    KeyRange ranks;                      // Those of this page. It narrows once the page is full.
    std::map<std::string, Entry> found;  // By rank.
    size_t bytes = 0;
    size_t most_bytes = 0;
    size_t merged_bytes = 0;
    bool full = false;
    Peers sources;
    std::set<Address> owners;  // That answered a reread.
    std::optional<Reply> failure;

    std::optional<Search> search;  // While a round is open.
    Round round;
    std::vector<std::pair<PeerId, Nominees>> pages;
    KeyRange merged;  // The positions of the last round.
    size_t rereads = 0;

    Direction direction() const { return route.query()->direction; }
    // Takes in what a get of `key` returned.
    void keep(std::string_view key, Reply reply);
    void trim();
  };

  // What the replicas said of one position.
  struct Nominated {
    std::string_view position;
    uint32_t bytes = 0;
    Record newest;
    Peers holders;
    bool shown = true;  // Each that named it also sent it.

    void add(PeerId peer, const Nominee& nominee);
  };

  Walk* find(Ticket ticket);
  void open_round(Walk& walk);
  std::vector<Nominated> collate(Walk& walk) const;
  void merge(Walk& walk);
  void reread(Walk& walk, const std::string& key);
  bool has_page(const Walk& walk) const;
  Reply take_reply(Walk& walk) const;

  const Context& context_;
  Executor& executor_;
  std::list<Walk> walks_;
};

}  // namespace gyre
