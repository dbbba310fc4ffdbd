#include "cli/session.h"

#include <fstream>
#include <utility>

#include <fmt/format.h>
#include <unistd.h>

#include "cli/failure.h"
#include "cli/output.h"
#include "present/overview.h"
#include "wire/paging.h"

namespace gyre::cli {
namespace {

namespace fs = std::filesystem;

// A run of commands pays for one extra request in this time, and waits only briefly for it.
constexpr Duration kMemoryLife = 2s;
constexpr Duration kRefreshTimeout = 200ms;

}  // namespace

CommonOptions CommonOptions::pinned() const {
  if (nodes.size() > 1) throw std::invalid_argument("this concerns one peer, so give --node one address");
  CommonOptions copy = *this;
  if (nodes.empty()) copy.nodes = {usual_node};
  return copy;
}

std::vector<Address> CommonOptions::addresses() const {
  if (!nodes.empty()) return nodes;
  std::vector<Address> addresses = {usual_node};
  std::ifstream file(peers_file);
  try {
    for (std::string line; std::getline(file, line);) {
      if (line != usual_node) addresses.push_back(parse_address(line).address());
    }
  } catch (const std::invalid_argument&) {
    addresses.resize(1);  // A damaged cache is as good as none.
  }
  return addresses;
}

Session::Session(CommonOptions options)
    : options_(std::move(options)), client_(options_.addresses(), Routing::given, options_.security) {}

Reply Session::send(Action action) {
  const bool inspects = std::holds_alternative<Inspect>(action);
  Reply reply = client_.send({.action = std::move(action),
                              .table = options_.table,
                              .consistency = options_.consistency,
                              .timeout = options_.timeout.value_or(kDefaultTimeout),
                              .trace = options_.trace || options_.explain,
                              .sort = inspects ? std::nullopt : options_.sort});
  const Address peer = client_.peer().value_or(options_.usual_node);
  if (options_.nodes.empty() && peer != options_.usual_node && !std::exchange(told_of_stand_in_, true)) {
    remark(fmt::format("gyre: {} does not answer, so this went to {}", options_.usual_node, peer));
  }
  if (reply.outcome == Outcome::not_allowed && client_.peer() && options_.security.token.empty())
    reply.error += ". Give --token-file, or set GYRE_TOKEN_FILE";
  if (options_.trace) {
    for (const Hop& hop : reply.path) remark(fmt::format("trace: {} {}", hop.peer, name_of(hop.part)));
  }
  return reply;
}

Status Session::inspect() {
  Status status = result_of<Status>(send(Inspect{}));
  remember(status);
  return status;
}

std::string Session::scan(Scan scan, const std::function<void(const Page&, std::span<const Hop>)>& visit) {
  while (true) {
    const Reply reply = send(scan);
    const auto& page = result_of<Page>(reply);
    visit(page, reply.path);
    if (!turn_page(scan, page)) return page.cursor;
  }
}

Subtotals Session::aggregate(Aggregate aggregate, std::vector<Hop>* path) {
  for (Subtotals sum;;) {
    const Reply reply = send(aggregate);
    const auto& part = result_of<Subtotals>(reply);
    sum.totals.add(part.totals);
    add_plan(sum.plan, part.plan);
    if (path != nullptr) path->insert(path->end(), reply.path.begin(), reply.path.end());
    if (part.cursor.empty()) return sum;
    aggregate.cursor = part.cursor;
  }
}

bool Session::remembers() const {
  const bool usual = options_.nodes.empty() || options_.nodes == std::vector{options_.usual_node};
  return usual && !options_.peers_file.empty();
}

// The file is only a cache, so a failure to write it fails no command.
void Session::remember(const Status& status) const {
  if (!remembers()) return;
  std::error_code ignored;
  fs::create_directories(options_.peers_file.parent_path(), ignored);
  const fs::path draft = fmt::format("{}.{}", options_.peers_file.string(), getpid());
  std::ofstream(draft) << fmt::format("{}\n", fmt::join(addresses_to_ask(status), "\n"));
  fs::rename(draft, options_.peers_file, ignored);
}

void Session::refresh_memory() {
  if (!remembers() || !client_.peer()) return;
  std::error_code missing;
  const auto written = fs::last_write_time(options_.peers_file, missing);
  if (!missing && std::chrono::abs(fs::file_time_type::clock::now() - written) < kMemoryLife) return;
  const Reply reply = client_.send({.action = Inspect{}, .timeout = kRefreshTimeout});
  if (const auto* status = std::get_if<Status>(&reply.result)) remember(*status);
}

}  // namespace gyre::cli
