#include "tests/sim/catalog.h"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "base/assert.h"

namespace gyre::sim {
namespace {

constexpr std::array kColours{"red", "green", "blue"};
constexpr int kShelves = 8;

Selection coloured(const std::string& colour) { return {.where = {parse_where("colour=" + colour)}}; }

}  // namespace

std::string Catalog::Version::text() const {
  return fmt::format(R"({{"colour":"{}","serial":{}}})", *colour, serial);
}

Catalog::Catalog(Cluster& cluster, int records, Partitioning partitioning)
    : cluster_(cluster), items_(static_cast<size_t>(records)) {
  GYRE_ASSERT(cluster_.call(cluster_[0],
                            {CreateTable{.sort_key = SortKey::number, .partitioning = partitioning}, kTable})
                      .outcome == Outcome::done &&
              cluster_.settle());
  for (int number = 0; number < records; ++number) write(number, [] {});
  GYRE_ASSERT(cluster_.scheduler.run_until([this] { return in_flight_ == 0; }, 1min));
}

void Catalog::start(size_t clients) {
  running_ = true;
  for (size_t client = 0; client < clients; ++client) act();
}

void Catalog::order(Action action) {
  perform({std::move(action), kTable}, [](Reply&&) {});
}

void Catalog::act() {
  cluster_.scheduler.after(random_.between(0ms, random_.chance(0.5) ? 2ms : 250ms), [this] {
    if (!running_) return;
    if (random_.chance(0.6)) return write(static_cast<int>(random_.below(items_.size())), [this] { act(); });
    const std::string colour = random_.pick(kColours);
    const Scan scan{.selection = coloured(colour),
                    .limit = static_cast<uint32_t>(random_.below(3) * 4),
                    .reverse = random_.chance(0.3)};
    ask({random_.chance(0.3) ? Action(Aggregate{coloured(colour)}) : scan, kTable}, {colour, ++clock_});
  });
}

void Catalog::write(int number, const std::function<void()>& then) {
  Item& item = items_[static_cast<size_t>(number)];
  const bool constant = number % 2 == 0;
  Version version{constant ? kColours[static_cast<size_t>(number) % kColours.size()] : random_.pick(kColours),
                  clock_, ++clock_};
  const std::string key = fmt::format("shelf-{}", number % kShelves);
  const Condition condition{random_.chance(0.3) ? item.last_seen : std::nullopt};
  Request request{
      .action = Put{key, version.text(), {}, condition}, .table = kTable, .sort = std::to_string(number)};
  if (!constant && !item.versions.empty() && random_.chance(0.15)) {
    version.colour.reset();
    request.action = Delete{key, condition};
  }
  item.versions.push_back(std::move(version));
  perform(std::move(request), [this, &item, index = item.versions.size() - 1, then](Reply&& reply) {
    if (reply.outcome == Outcome::done) {
      item.versions[index].returned = ++clock_;
      item.last_seen = std::get<Entry>(reply.result).version;
    }
    item.versions[index].void_ = reply.outcome != Outcome::done && reply.outcome != Outcome::unknown;
    then();
  });
}

// Each page goes through another machine.
void Catalog::ask(Request request, Inquiry inquiry) {
  perform(request, [this, request, inquiry = std::move(inquiry)](Reply&& reply) mutable {
    if (reply.outcome != Outcome::done) return act();
    const auto* page = std::get_if<Page>(&reply.result);
    const auto* part = std::get_if<Subtotals>(&reply.result);
    indexed_answers_ += (page != nullptr ? page->plan : part->plan).index.empty() ? 0 : 1;
    if (page != nullptr)
      inquiry.entries.insert(inquiry.entries.end(), page->entries.begin(), page->entries.end());
    if (part != nullptr) inquiry.totals.add(part->totals);
    std::string& cursor =
        page != nullptr ? std::get<Scan>(request.action).cursor : std::get<Aggregate>(request.action).cursor;
    cursor = page != nullptr ? page->cursor : part->cursor;
    if (!cursor.empty()) return cluster_.scheduler.after(1ms, [=, this] { ask(request, inquiry); });
    page != nullptr ? check_entries(inquiry) : check_count(inquiry);
    act();
  });
}

void Catalog::perform(Request request, ReplyTo then) {
  std::vector<Machine*> choices = cluster_.running();
  std::erase_if(choices, [](const Machine* machine) { return machine->paused(); });
  request.timeout = random_.between(500ms, 2s);
  ++in_flight_;
  (choices.empty() ? cluster_[0] : *random_.pick(choices))
      .submit(std::move(request), [this, then = std::move(then)](Reply&& reply) {
        --in_flight_;
        then(std::move(reply));
      });
}

std::vector<const Catalog::Version*> Catalog::possible(const Item& item, uint64_t since) const {
  uint64_t overwritten_before = 0;
  for (const Version& version : item.versions) {
    if (version.returned < since) overwritten_before = std::max(overwritten_before, version.called);
  }
  std::vector<const Version*> found;
  for (const Version& version : item.versions) {
    if (!version.void_ && version.returned > overwritten_before) found.push_back(&version);
  }
  return found;
}

void Catalog::check_entries(const Inquiry& inquiry) {
  const auto matches = [&](const Version* version) { return version->colour == inquiry.colour; };
  for (size_t number = 0; number < items_.size(); ++number) {
    const auto versions = possible(items_[number], inquiry.called);
    const Term sort = number_term(std::to_string(number)).value();
    const auto entry = std::ranges::find(inquiry.entries, sort, &Entry::sort);
    const auto is_shown = [&](const Version* version) {
      return matches(version) && version->text() == entry->value;
    };
    const char* wrong = std::ranges::count(inquiry.entries, sort, &Entry::sort) > 1 ? "has two of"
                        : entry == inquiry.entries.end()
                            ? (std::ranges::all_of(versions, matches) ? "misses" : nullptr)
                        : std::ranges::none_of(versions, is_shown) ? "has a stale"
                                                                   : nullptr;
    if (wrong != nullptr && !fault_) {
      fault_ = fmt::format("a query for {} {} item {}", inquiry.colour, wrong, number);
      cluster_.narrate(*fault_);
    }
  }
}

void Catalog::check_count(const Inquiry& inquiry) {
  const auto matches = [&](const Version* version) { return version->colour == inquiry.colour; };
  uint64_t least = 0;
  uint64_t most = 0;
  for (const Item& item : items_) {
    const auto versions = possible(item, inquiry.called);
    least += std::ranges::all_of(versions, matches) ? 1 : 0;
    most += std::ranges::any_of(versions, matches) ? 1 : 0;
  }
  const uint64_t count = inquiry.totals.groups.empty() ? 0 : inquiry.totals.groups.begin()->second.count;
  if ((count < least || count > most) && !fault_)
    fault_ = fmt::format("a query counted {} {} items, and not {} to {}", count, inquiry.colour, least, most);
}

std::optional<std::string> Catalog::conclude() {
  stop();
  const auto at_rest = [this] {
    return in_flight_ == 0 && cluster_.settle(0s) &&
           std::ranges::all_of(cluster_.state()->table_named(kTable)->indexes, &Index::ready);
  };
  if (fault_) return fault_;
  if (!cluster_.poll(at_rest, 1min)) return "an index never got ready";
  return check_at_rest(*cluster_.running().back());
}

std::optional<std::string> Catalog::check_at_rest(Machine& via) {
  const auto values = [&](Scan scan) {
    std::multiset<std::string> found;
    do {
      const Reply reply = cluster_.call(via, {scan, kTable});
      if (reply.outcome != Outcome::done) return std::multiset{reply.error};
      for (const Entry& entry : std::get<Page>(reply.result).entries) found.insert(entry.value);
      scan.cursor = std::get<Page>(reply.result).cursor;
    } while (!scan.cursor.empty());
    return found;
  };
  const std::multiset<std::string> all = values({});
  std::multiset<std::string> by_colour;
  for (const char* colour : kColours) by_colour.merge(values({coloured(colour)}));
  if (all.empty() || by_colour != all || values({.order_by = "serial"}) != all)
    return "a query differs from a scan";

  for (Machine* machine : cluster_.running()) {
    Findings findings;
    while (!(findings = std::get<Findings>(cluster_.call(*machine, {Audit{1}}).result)).done)
      cluster_.scheduler.run_for(40ms);
    if (findings.differences > 0)
      return fmt::format("{} lacks '{}' in the index '{}'", machine->address(), findings.examples[0].key,
                         findings.examples[0].index);
  }
  return std::nullopt;
}

}  // namespace gyre::sim
