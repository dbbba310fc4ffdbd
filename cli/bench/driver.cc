#include "cli/bench/driver.h"

#include <algorithm>
#include <bit>
#include <deque>
#include <memory>
#include <utility>

#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>
#include <fmt/core.h>

#include "base/text.h"
#include "cli/bench/records.h"
#include "cli/bench/script.h"
#include "cli/failure.h"
#include "cli/progress.h"
#include "cli/view/terminal.h"
#include "client/async_client.h"
#include "present/overview.h"

namespace gyre::cli::bench {
namespace {

// Waking for each operation of a high rate would take more than sending it does.
constexpr Duration kShortestSleep = 100us;

// A client sends one record's requests one after another, so with only one, a hot key would measure that
// queue. An operation takes the first client that has nothing under way for its record.
class Clients {
 public:
  Clients(boost::asio::io_context& io, const CommonOptions& common) {
    while (clients_.size() < kCount) {
      clients_.emplace_back(io.get_executor(), common.addresses(), Routing::ring, common.security)
          .async_send({Inspect{}}, [](const Reply& reply) { result_of<Status>(reply); });
    }
    io.run();
    io.restart();
  }

  size_t take(uint64_t record) {
    uint16_t& busy = busy_[record % busy_.size()];
    const auto free = static_cast<size_t>(std::countr_one(busy));
    if (free == kCount) return ++overflows_ % kCount;
    busy |= 1U << free;
    return free;
  }
  void release(uint64_t record, size_t client) { busy_[record % busy_.size()] &= ~(1U << client); }
  AsyncClient& operator[](size_t client) { return clients_[client]; }

 private:
  static constexpr size_t kCount = 16;

  std::deque<AsyncClient> clients_;
  std::vector<uint16_t> busy_ = std::vector<uint16_t>(1 << 16);  // A bit for each client.
  size_t overflows_ = 0;
};

class Driver {
 public:
  Driver(const CommonOptions& common, const Options& options, uint64_t first_insert)
      : options_(options),
        how_{.table = common.table,
             .consistency = common.consistency,
             .timeout = common.timeout.value_or(kDefaultTimeout)},
        records_(options.value_bytes),
        script_(options, first_insert),
        clients_(io_, common) {}

  Results run() && {
    tick();
    io_.run();
    results_.elapsed = steady_now() - start_;
    results_.unsent = schedule_.backlog();
    return std::move(results_);
  }

 private:
  struct Task : Operation {
    Instant from;
    size_t client = 0;
  };
  struct Scanned {
    std::string last;
    uint32_t count = 0;
    bool right = true;
  };

  void tick() {
    const Instant now = steady_now();
    if (interrupted()) {
      results_.interrupted = true;
      schedule_.end_by(now);
    }
    begin_due(now);
    over_ = now >= schedule_.end();
    if (over_) return;
    if (now >= next_progress_) {
      next_progress_ = now + kPollInterval;
      progress_.show(fmt::format("{}  {}", progress_.bar(seconds(now - start_) / seconds(options_.duration)),
                                 counted(results_.all().count(), "operation", "operations")));
    }
    timer_.expires_at(
        std::min({std::max(schedule_.due(), now + kShortestSleep), next_progress_, schedule_.end()}));
    timer_.async_wait([this](boost::system::error_code) { tick(); });
  }

  void begin_due(Instant now) {
    while (!over_ && under_way_ < options_.concurrency()) {
      const std::optional<Instant> from = schedule_.take(now);
      if (!from) return;
      ++under_way_;
      const Operation operation = script_.next();
      begin({operation, *from, clients_.take(operation.record)});
    }
  }

  void begin(const Task& task) {
    std::string key = Records::key(task.record);
    if (task.kind == Kind::scan) return scan(task, key);
    if (task.kind == Kind::read || task.kind == Kind::read_modify_write) return read(task, std::move(key));
    std::string value = records_.value(key, task.edition);
    write(task, {std::move(key), std::move(value)});
  }

  void read(const Task& task, std::string key) {
    Request get = how_.request(Get{key});
    clients_[task.client].async_send(std::move(get), [this, task, key = std::move(key)](const Reply& reply) {
      if (reply.outcome == Outcome::not_found) return finish(task, missed(key));
      if (reply.outcome != Outcome::done) return finish(task, reply);
      const Entry* entry = entry_in(reply);
      if (entry == nullptr || !records_.fits(key, entry->value))
        return finish(task, Reply::failure(Outcome::failed, key + " has a value that it was never given"));
      if (task.kind == Kind::read) return finish(task, reply);
      write(task, {key, records_.modified(key, entry->value)});
    });
  }

  void write(const Task& task, Put put) {
    clients_[task.client].async_send(how_.request(std::move(put)),
                                     [this, task](const Reply& reply) { finish(task, reply); });
  }

  void scan(const Task& task, const std::string& from) {
    const auto seen = std::make_shared<Scanned>();
    const auto visit = [this, seen, from](Entry&& entry) {
      const bool in_place = seen->count++ > 0 ? entry.key > seen->last
                                              : entry.key == from || (may_be_stale() && entry.key > from);
      seen->right = in_place && records_.fits(entry.key, entry.value);
      seen->last = std::move(entry.key);
      return seen->right;
    };
    const auto conclude = [this, task, seen, from](const Reply& reply) {
      if (reply.outcome != Outcome::done) return finish(task, reply);
      if (seen->count == 0) return finish(task, missed(from));
      if (seen->right && (seen->count == task.length || result_of<Page>(reply).cursor.empty()))
        return finish(task, reply);
      finish(task, Reply::failure(Outcome::failed, fmt::format("a scan from {} went wrong at {}", from,
                                                               printable(seen->last))));
    };
    clients_[task.client].async_scan({.selection = {.from = from}, .limit = task.length}, visit, how_,
                                     conclude);
  }

  bool may_be_stale() const { return how_.consistency == Consistency::one; }

  Reply missed(const std::string& key) {
    if (!may_be_stale()) return Reply::failure(Outcome::not_found, key + " is missing");
    ++results_.stale;
    return {};
  }

  void finish(const Task& task, const Reply& reply) {
    const Instant now = steady_now();
    results_.add(task.kind, now - start_, now - task.from, reply);
    if (task.kind == Kind::insert) script_.inserted(task.record);
    clients_.release(task.record, task.client);
    --under_way_;
    begin_due(now);
  }

  const Options& options_;
  RequestOptions how_;
  Records records_;
  Script script_;
  boost::asio::io_context io_{1};
  boost::asio::steady_timer timer_{io_};
  Clients clients_;

  Instant start_ = steady_now();
  Schedule schedule_{options_, start_};
  size_t under_way_ = 0;
  bool over_ = false;
  Results results_;
  Progress progress_;
  Instant next_progress_ = start_;
};

}  // namespace

Results drive(const CommonOptions& common, const Options& options, uint64_t first_insert) {
  return Driver(common, options, first_insert).run();
}

}  // namespace gyre::cli::bench
