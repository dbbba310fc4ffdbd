#include "client/client.h"

#include <utility>

#include <fmt/format.h>

#include "bench/load/ways.h"
#include "cli/failure.h"
#include "present/overview.h"
#include "wire/paging.h"

namespace gyre::test::load {
namespace {

Action action_of(Run& run, const Step& step) {
  std::string key = run.key(step);
  switch (step.verb) {
    case Verb::get:
      return Get{std::move(key)};
    case Verb::put:
    case Verb::put_expiring:
    case Verb::put_if_absent:
      return Put{.key = std::move(key),
                 .value = std::string(run.data.value(step.record)),
                 .ttl = step.verb == Verb::put_expiring ? std::optional<Duration>(1h) : std::nullopt,
                 .condition = {.absent = step.verb == Verb::put_if_absent}};
    case Verb::increment:
      return Increment{std::move(key)};
    case Verb::erase:
      return Delete{std::move(key)};
    case Verb::walk:
      return Scan{.cursor = run.cursor(), .limit = run.order.page};
    case Verb::scan_range:
      return Scan{.selection = {.from = std::move(key)}, .limit = kGroup};
    case Verb::scan_key:
      return Scan{{.key = std::move(key)}};
    case Verb::query:
      return Scan{{.where = {parse_where("customer=" + run.data.customer(step.record))}}};
    case Verb::aggregate:
      break;
  }
  return Aggregate{{.where = {parse_where(fmt::format("price<{}", kCheapPrice))}}, "region", {"price"}};
}

class Callers {
 public:
  Callers(Run& run, Client& client) : run_(run), client_(client) {}

  void run() {
    std::vector<Turn> turns(run_.order.callers);
    for (Turn& turn : turns) begin(turn);
    client_.wait();
  }

 private:
  struct Turn {
    Round round;
    size_t awaited = 0;
  };

  Request request_for(const Step& step, Action action) const {
    Request request{.action = std::move(action), .table = run_.order.table, .timeout = 1min};
    if (run_.order.sorted && request.key() != nullptr) request.sort = std::to_string(step.record);
    return request;
  }

  void begin(Turn& turn) {
    if (!run_.begin(turn.round)) return;
    turn.awaited = turn.round.steps.size();
    // Replies may come during a submit, and the last begins the next round.
    for (size_t index = 0, count = turn.awaited; index < count; ++index) {
      const Step step = turn.round.steps[index];
      Action action = action_of(run_, step);
      if (auto* scan = std::get_if<Scan>(&action)) {
        read_pages(turn, step, std::move(*scan), {});
      } else if (auto* aggregate = std::get_if<Aggregate>(&action)) {
        add_up(turn, std::move(*aggregate));
      } else {
        send(turn, step, std::move(action));
      }
    }
  }

  void answered(Turn& turn) {
    if (--turn.awaited > 0) return;
    run_.end(turn.round);
    begin(turn);
  }

  void send(Turn& turn, const Step& step, Action action) {
    client_.submit(request_for(step, std::move(action)), [this, &turn, step](Reply&& reply) {
      const auto& entry = cli::result_of<Entry>(reply);
      if (step.verb == Verb::increment) run_.check_text(step, entry.value);
      if (step.verb == Verb::get) {
        const std::span<const std::string> values = values_of(entry);
        run_.check_values(step, std::vector<std::string_view>(values.begin(), values.end()), Quotes::bare);
      }
      answered(turn);
    });
  }

  // Client::scan would wait for all the other callers.
  void read_pages(Turn& turn, const Step& step, Scan scan, Words values) {
    Request request = request_for(step, scan);
    client_.submit(std::move(request), [this, &turn, step, scan = std::move(scan),
                                        values = std::move(values)](Reply&& reply) mutable {
      const auto& page = cli::result_of<Page>(reply);
      for (Entry& entry : std::get<Page>(reply.result).entries) values.push_back(std::move(entry.value));
      if (turn_page(scan, page)) return read_pages(turn, step, std::move(scan), std::move(values));
      run_.check_values(step, std::vector<std::string_view>(values.begin(), values.end()), Quotes::bare,
                        page.cursor);
      answered(turn);
    });
  }

  void add_up(Turn& turn, Aggregate aggregate, uint64_t count = 0) {
    Request request = request_for({}, aggregate);
    client_.submit(std::move(request),
                   [this, &turn, aggregate = std::move(aggregate), count](Reply&& reply) mutable {
                     const auto& part = cli::result_of<Subtotals>(reply);
                     for (const auto& [region, group] : part.totals.groups) count += group.count;
                     aggregate.cursor = part.cursor;
                     if (!part.cursor.empty()) return add_up(turn, std::move(aggregate), count);
                     run_.check_count(count);
                     answered(turn);
                   });
  }

  Run& run_;
  Client& client_;
};

}  // namespace

void through_client(Run& run) {
  Client client({fmt::format("127.0.0.1:{}", run.order.ports[0])}, Routing::ring);
  cli::result_of<Status>(client.send({Inspect{}}));
  Callers(run, client).run();
}

}  // namespace gyre::test::load
