// The commands that look at where keys live, and those that place some of them by hand.
#include <algorithm>
#include <functional>

#include <fmt/format.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/failure.h"
#include "cli/follower.h"
#include "cli/layout_reports.h"
#include "cli/output.h"
#include "present/json.h"
#include "present/overview.h"

namespace gyre::cli {
namespace {

// Makes of a directory what the request makes of the cluster's.
using Wish = std::function<void(Directory&, TableId)>;

// Sends the request, and returns once the data lies as it asks.
void direct(const CommonOptions& options, Session& session, Action action, const Wish& wish,
            std::string_view farewell) {
  const Status agreed = result_of<Status>(session.send(std::move(action)));
  const TableId table = find_table(agreed, options.table).id;
  const auto granted_by = [&](const Directory& directory) {
    Directory wished = directory;
    wish(wished, table);
    return wished == directory;
  };
  const Status status = see_through(options, agreed, [&](const Status& now) {
    if (!granted_by(now.state->directory))
      throw Failure(Outcome::failed, "the change was cancelled or overruled before it was done");
    return granted_by(now.state->layout.directory);
  });
  print(options.json ? ring_json(status, options.table) : legible(farewell) + '\n');
}

std::string keys_in_words(const std::vector<std::string>& keys) {
  return keys.size() == 1 ? fmt::format("'{}'", printable(keys[0])) : counted(keys.size(), "key", "keys");
}

// A key counts as pinned until its data has moved back.
std::string unpinned_words(const ClusterState& before, const std::string& table_name,
                           const std::vector<std::string>& keys) {
  const Table* table = before.table_named(table_name);
  const auto is_in = [&](const Directory& directory, const std::string& key) {
    return table != nullptr && !within(directory.pins, records_of(table->id, key)).empty();
  };
  std::vector<std::string> pinned;
  std::vector<std::string> others;
  for (const std::string& key : keys)
    (is_in(before.directory, key) || is_in(before.layout.directory, key) ? pinned : others).push_back(key);

  std::vector<std::string> words;
  if (!pinned.empty()) words.push_back(fmt::format("Unpinned {}.", keys_in_words(pinned)));
  if (!others.empty()) {
    words.push_back(fmt::format("{} {} not pinned in the table '{}'.", keys_in_words(others),
                                others.size() == 1 ? "is" : "are", table_name));
  }
  return fmt::to_string(fmt::join(words, " "));
}

}  // namespace

void run_ring(const CommonOptions& options, bool one_table) {
  const Status status = Session(options).inspect();
  const auto table = one_table ? std::optional(options.table) : std::nullopt;
  print(options.json ? ring_json(status, table) : ring_report(status, table));
}

void run_locate(const CommonOptions& options, const std::string& key) {
  if (const auto fault = Request{.action = Get{key}, .table = options.table, .sort = options.sort}.fault())
    throw std::invalid_argument(*fault);
  const Status status = Session(options).inspect();
  const Location location = Atlas(status).locate(options.table, key, options.sort);
  print(options.json ? location_json(status, location) : location_report(status, location));
}

void run_hot(const CommonOptions& options) {
  const Status status = Session(options).inspect();
  print(options.json ? hot_json(status) : hot_report(status));
}

void run_pin(const CommonOptions& options, const std::vector<std::string>& keys,
             const std::vector<std::string>& peer_names) {
  Session session(options);
  const Status before = session.inspect();
  const std::vector<PeerId> peers = members_named(before, peer_names);
  const Wish wish = [&](Directory& directory, TableId table) {
    for (const std::string& key : keys) directory.pin(records_of(table, key), {peers.begin(), peers.end()});
  };
  const bool too_few = peers.size() < before.state->layout.ring.replicas;
  direct(options, session, PinKeys{keys, peers}, wish,
         peers.empty()
             ? unpinned_words(*before.state, options.table, keys)
             : fmt::format("Pinned {} to {}.{}", keys_in_words(keys), listed(addresses_of(peers, before)),
                           too_few ? " Other peers keep the remaining copies." : ""));
}

void run_spread(const CommonOptions& options, const SpreadKeys& spread) {
  const Wish wish = [&](Directory& directory, TableId table) {
    directory.spread(
        spread.partition ? records_of(table, *spread.partition) : keys_between(table, spread.from, spread.to),
        spread.buckets);
  };
  const std::string what = spread.partition ? fmt::format("'{}'", printable(*spread.partition)) : "the range";
  Session session(options);
  direct(options, session, spread, wish,
         spread.buckets == 1 ? fmt::format("Gathered {} into one bucket.", what)
                             : fmt::format("Spread {} over {} buckets.", what, spread.buckets));
}

}  // namespace gyre::cli
