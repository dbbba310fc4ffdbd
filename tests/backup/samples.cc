#include "tests/backup/samples.h"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.h"
#include "present/overview.h"

namespace gyre::test {
namespace {

using namespace std::string_literals;

constexpr Duration kAmpleTime = 60s;

std::vector<Entry> scan_all(const Peer& peer, const std::string& table, Scan scan, const std::string& index) {
  std::vector<Entry> entries;
  do {
    Page page = std::get<Page>(ask(peer, {scan, table}).result);
    CHECK(page.plan.index == index);
    entries.insert(entries.end(), page.entries.begin(), page.entries.end());
    scan.cursor = page.cursor;
  } while (!scan.cursor.empty());
  return entries;
}

std::string key_text(const Entry& entry) {
  return printable(entry.key) + (entry.sort.empty() ? "" : "/" + printable(spelling(entry.sort)));
}

std::string value_text(const std::string& value) {
  return value.size() <= 100 ? printable(value)
                             : fmt::format("{} bytes, {:x}", value.size(), token_of(value));
}

std::string index_line(const Peer& peer, const Table& table, const Index& index) {
  const Where where = parse_where(index.field + (index.global && !index.ordered() ? "=1" : ">=0"));
  Words hits;
  for (const Entry& entry : scan_all(peer, table.name, {{.where = {where}}}, index.name))
    hits.push_back(key_text(entry));
  std::ranges::sort(hits);
  return fmt::format("{} index {} field={} global={} ordered={} finds {}", table.name, index.name,
                     index.field, index.global, index.ordered(), fmt::join(hits, ","));
}

void describe_table(const Peer& peer, const Table& table, const Directory& directory, Words& lines) {
  lines.push_back(fmt::format("{} table conflicts={} sort={} ttl={} ordered={} split={}", table.name,
                              static_cast<int>(table.conflicts), static_cast<int>(table.sort_key),
                              table.ttl.value_or(0s).count(), table.ordered(),
                              printable(fmt::to_string(fmt::join(table.split_at, ",")))));
  for (const Index& index : table.indexes) lines.push_back(index_line(peer, table, index));
  for (const Spread& spread : within(directory.spreads, whole_table(table.id))) {
    const bool open = spread.range.end == whole_table(table.id).end;
    lines.push_back(fmt::format("{} spread from={} to={} buckets={}", table.name,
                                printable(user_key(spread.range.begin)),
                                open ? "" : printable(user_key(spread.range.end)), spread.buckets));
  }
  for (const Entry& entry : scan_all(peer, table.name, {}, "")) {
    for (size_t place = 0; const std::string& value : values_of(entry)) {
      const WallTime expires = entry.siblings.empty() ? entry.expires : entry.sibling_expiries.at(place++);
      lines.push_back(fmt::format("{} value {} = {} expires={}", table.name, key_text(entry),
                                  value_text(value), expires == kNeverExpires ? 0 : micros_of(expires)));
    }
  }
}

}  // namespace

Reply ask(const Peer& peer, Request request) {
  request.timeout = kAmpleTime;
  Reply reply = Client({peer.address()}).send(std::move(request));
  REQUIRE_MESSAGE(reply.outcome == Outcome::done, reply.error);
  return reply;
}

void make_sample_tables(const Peer& peer) {
  ask(peer, {CreateTable{.ttl = std::chrono::days(30'000), .sort_key = SortKey::number}, "readings"});
  ask(peer, {SpreadKeys{.partition = "sensor", .buckets = 4}, "readings"});
  ask(peer, {CreateTable{.conflicts = Conflicts::keep, .sort_key = SortKey::text}, "carts"});
  ask(peer, {CreateTable{.partitioning = Partitioning::range, .split_at = {"m", "t\xff"}}, "orders"});
  ask(peer, {SpreadKeys{.from = "c", .to = "f", .buckets = 2}, "orders"});
  ask(peer, {SpreadKeys{.from = "w", .buckets = 3}, "orders"});
  ask(peer, {CreateTable{}, "empty"});
}

void make_sample_indexes(const Peer& peer) {
  ask(peer, {CreateIndex{"by-size", "size"}, "orders"});
  ask(peer, {CreateIndex{"by-buyer", "buyer.id", true}, "orders"});
  ask(peer, {CreateIndex{"by-price", "price", true, Partitioning::range}, "orders"});
  eventually("the indexes are ready", [&] {
    const Status status = std::get<Status>(ask(peer, {Inspect{}}).result);
    return status.settled && std::ranges::all_of(find_table(status, "orders").indexes, &Index::ready);
  });
}

void write_samples(const Peer& peer, const std::string& batch) {
  ask(peer, {Put{batch + "-plain", "the value of " + batch}});
  ask(peer, {Put{batch + "-empty", ""}});
  ask(peer, {Put{batch + "-\0\xff\n"s, "\0\xc3\x28\r\n"s}});
  ask(peer, {Put{batch + std::string(kMaxKeyBytes - batch.size(), 'k'), std::string(300'000, 'v')}});
  ask(peer, {Put{.key = batch + "-expiring", .value = batch, .expires = kYear2100}});
  ask(peer, {Increment{batch + "-counter", 42}});
  ask(peer, {Put{batch + "-deleted", batch}});
  ask(peer, {Delete{batch + "-deleted"}});

  for (const char* sort : {"-1.5", "0", "1e50"})
    ask(peer, {.action = Put{batch, sort}, .table = "readings", .sort = sort});
  ask(peer, {.action = Put{.key = "sensor", .value = batch, .expires = kNeverExpires},
             .table = "readings",
             .sort = std::to_string(token_of(batch))});

  for (const auto& [value, expires] : {std::pair{"milk", kNeverExpires},
                                       {"milk", kNeverExpires},
                                       {"eggs", kYear2100},
                                       {"tea", kYear2100 + 1h}})
    ask(peer,
        {.action = Put{.key = batch, .value = value, .expires = expires}, .table = "carts", .sort = ""});
  ask(peer, {.action = Put{batch, "alone"}, .table = "carts", .sort = "\0\xfe"s});

  for (int number = 0; const char* initial : {"a", "d", "p", "x"}) {
    ask(peer,
        {Put{initial + batch, fmt::format(R"({{"size":{0},"price":{0}.50,"buyer":{{"id":{0}}}}})", number++)},
         "orders"});
  }
}

std::string contents_of(const Peer& peer) {
  const Status status = std::get<Status>(ask(peer, {Inspect{}}).result);
  Words lines;
  for (const Table& table : users_tables(*status.state))
    describe_table(peer, table, status.state->directory, lines);
  std::ranges::sort(lines);
  return fmt::format("{}\n", fmt::join(lines, "\n"));
}

}  // namespace gyre::test
