// Scans, queries and aggregates. The next page is asked for only once the client has room for it.

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "node/doors/http/routes.h"
#include "present/json.h"
#include "present/overview.h"
#include "present/spelling.h"
#include "wire/paging.h"

namespace gyre::http {
namespace {

constexpr size_t kMaxTotalsBytes = 32 * kMiB;
constexpr size_t kGroupsAtOnce = 1000;

Selection selection_of(const Parameters& given) {
  Selection selection{given.text("key"), given.text("from"), given.text("to"),
                      given.text("prefix").value_or("")};
  for (const std::string& condition : given.all("where")) selection.where.push_back(parse_where(condition));
  return selection;
}

// A request that is made again for each page.
class Pager : public Exchange {
 public:
  Pager(Call& call, Action action) : Exchange(call), request_(call.request(std::move(action))) {
    request_.trace = call.parameters.flag("explain");
  }

  bool can_advance() const override {
    return call_.reader.done() && !awaiting_replies() && !call_.connection.crowded();
  }

 protected:
  // Many pages may go by with nothing to send, and so with no failed write to show that the client has gone.
  void ask_for_page() {
    if (std::exchange(begun_, true) && call_.connection.deserted())
      throw Problem(400, "the client closed its side of the connection before the answer was complete");
    submit(request_);
  }

  template <typename Result>
  Result& take_page(Reply& reply) {
    if (reply.outcome != Outcome::done) throw Problem(reply);
    auto& page = std::get<Result>(reply.result);
    add_plan(plan_, page.plan);
    for (Hop& hop : reply.path) {
      const auto same = [&](const Hop& known) { return known.peer == hop.peer && known.part == hop.part; };
      if (std::ranges::none_of(path_, same)) path_.push_back(std::move(hop));
    }
    return page;
  }

  // What there is to say besides the results goes in a last line.
  void end(std::string_view cursor = "") {
    std::vector<std::string> members;
    if (!cursor.empty()) members.push_back(fmt::format(R"("cursor":"{}")", cursor));
    if (request_.trace) members.emplace_back(R"("plan":)" + plan_json(plan_, path_)).pop_back();
    if (!members.empty()) call_.responder.stream(fmt::format("{{{}}}\n", fmt::join(members, ",")));
    call_.responder.end_stream();
  }

  Request request_;

 private:
  Plan plan_;
  std::vector<Hop> path_;
  bool begun_ = false;
};

class Scanning final : public Pager {
 public:
  using Pager::Pager;
  void advance() override { ask_for_page(); }

 private:
  void answered(Reply& reply, uint64_t) override {
    const Page& page = take_page<Page>(reply);
    std::string lines;
    for (const Entry& entry : page.entries) append_entry_json(lines, entry.key, entry);
    call_.responder.stream(lines);

    auto& scan = std::get<Scan>(request_.action);
    if (!turn_page(scan, page))
      end(page.cursor.empty() ? "" : cursor_text(page.cursor, scan.order_by, scan.reverse));
  }
};

// No group is final before the last page, so they are all held until then.
class Aggregating final : public Pager {
 public:
  Aggregating(Call& call, Aggregate aggregate, Statistics wanted)
      : Pager(call, std::move(aggregate)), wanted_(std::move(wanted)) {}

  void advance() override { complete_ ? send_some_groups() : ask_for_page(); }
  size_t held_bytes() const override { return totals_bytes_; }

 private:
  void answered(Reply& reply, uint64_t) override {
    auto& part = take_page<Subtotals>(reply);
    totals_.add(part.totals);
    totals_bytes_ = totals_.bytes();
    if (totals_bytes_ > kMaxTotalsBytes) {
      throw Problem(
          400, fmt::format("the groups take more than {} MiB. Select fewer records, or use `gyre aggregate`",
                           kMaxTotalsBytes / kMiB));
    }
    complete_ = part.cursor.empty();
    std::get<Aggregate>(request_.action).cursor = std::move(part.cursor);
  }

  void send_some_groups() {
    Totals some;
    while (some.groups.size() < kGroupsAtOnce && !totals_.groups.empty())
      some.groups.insert(totals_.groups.extract(totals_.groups.begin()));
    const bool grouped = !std::get<Aggregate>(request_.action).group_by.empty();
    std::string lines;
    for (const Figures& group : figures_of(some, wanted_, grouped)) lines += group_json(group);
    call_.responder.stream(lines);
    if (totals_.groups.empty()) end();
  }

  Statistics wanted_;
  Totals totals_;
  size_t totals_bytes_ = 0;
  bool complete_ = false;
};

}  // namespace

std::unique_ptr<Exchange> scan_records(Call& call) {
  const Parameters& given = call.parameters;
  Scan scan{.selection = selection_of(given),
            .limit = static_cast<uint32_t>(given.integer("limit", 1, UINT32_MAX).value_or(0)),
            .local = given.flag("local"),
            .reverse = given.flag("reverse"),
            .order_by = given.text("order_by").value_or(""),
            .fields = given.list("fields")};
  scan.cursor = parse_cursor(given.text("cursor").value_or(""), scan.order_by, scan.reverse);
  return std::make_unique<Scanning>(call, std::move(scan));
}

std::unique_ptr<Exchange> aggregate_records(Call& call) {
  const Parameters& given = call.parameters;
  const auto field = [&](std::string_view name) { return given.text(name).value_or(""); };
  const Statistics wanted{field("sum"), field("avg"), field("min"), field("max")};
  return std::make_unique<Aggregating>(
      call, Aggregate{selection_of(given), field("group_by"), wanted.fields()}, wanted);
}

}  // namespace gyre::http
