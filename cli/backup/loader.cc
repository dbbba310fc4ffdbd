#include "cli/backup/loader.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/text.h"
#include "cli/failure.h"

namespace gyre::cli::backup {
namespace {

// Longer than for one write, since each waits behind a thousand others.
constexpr Duration kLoadTimeout = 30s;
constexpr size_t kMaxUnflushedBytes = 4 * kMiB;

}  // namespace

Loader::Loader(PatientClient& cluster, const Schema& table, Existing existing, WallTime now,
               Omissions& omissions)
    : cluster_(cluster),
      table_(table),
      existing_(existing),
      now_(now),
      omissions_(omissions),
      patience_(cluster.options()),
      client_(cluster.options().addresses(), Routing::ring, cluster.options().security) {}

void Loader::add(SavedRecord record) {
  std::erase_if(record.values, [&](const SavedRecord::Value& value) { return value.expires <= now_; });
  if (record.values.empty()) {
    ++omissions_.expired;
    return;
  }
  start(std::make_shared<Task>(Task{std::move(record)}));
  if (!to_repeat_.empty() || newly_refused_ || unflushed_bytes_ >= kMaxUnflushedBytes) settle();
}

void Loader::settle() {
  for (flush(); !to_repeat_.empty(); patience_.renew()) {
    for (const size_t count = to_repeat_.size(); to_repeat_.size() == count; flush()) {
      patience_.bear(last_failure_);
      for (const SharedTask& task : std::exchange(to_repeat_, {})) {
        task->repeated = true;
        task->settled = false;
        start(task);
      }
    }
  }
  if (std::exchange(newly_refused_, false) &&
      cluster_.current_status().state->table_named(table_.name) == nullptr)
    throw Failure(Outcome::failed, fmt::format("the table '{}' was dropped meanwhile.", table_.name));
}

void Loader::start(const SharedTask& task) {
  const bool surely_absent = existing_ == Existing::refuse && !task->repeated;
  if (table_.options.conflicts == Conflicts::keep && !surely_absent) return look_up(task);
  for (const SavedRecord::Value& value : task->record.values) put(task, value);
}

void Loader::look_up(const SharedTask& task) {
  const SavedRecord& record = task->record;
  unflushed_bytes_ += sizeof(Task) + record.key.size() + record.sort.size();
  for (const SavedRecord::Value& value : record.values) unflushed_bytes_ += sizeof value + value.bytes.size();
  client_.submit(request_for(*task, Get{record.key}), [this, task](Reply&& reply) {
    if (const Entry* found = entry_in(reply)) return plan_siblings(task, *found);
    if (reply.outcome == Outcome::not_found) return plan_siblings(task, {});
    note_failure(task, std::move(reply));
  });
}

void Loader::put(const SharedTask& task, const SavedRecord::Value& value, std::string context) {
  const bool conditional = existing_ == Existing::keep && table_.options.conflicts == Conflicts::latest;
  Put put{.key = task->record.key,
          .value = value.bytes,
          .condition = {.absent = conditional},
          .context = std::move(context),
          .expires = value.expires};
  client_.submit(request_for(*task, std::move(put)), [this, task](Reply&& reply) {
    if (reply.outcome != Outcome::done) note_failure(task, std::move(reply));
  });
}

// A key that has some of the backup's siblings, and no others, may be one that a restore left half done. But
// a client that resolved the conflict leaves the same, so only this run's own keys are mended unasked.
void Loader::plan_siblings(const SharedTask& task, const Entry& found) {
  const std::vector<SavedRecord::Value>& saved = task->record.values;
  std::vector<SavedRecord::Value> lacking = saved;
  bool has_others = false;
  bool has_doubles = false;
  for (size_t index = 0; index < found.siblings.size(); ++index) {
    const SavedRecord::Value sibling{found.siblings[index], found.sibling_expiries.at(index)};
    if (const auto same = std::ranges::find(lacking, sibling); same != lacking.end()) {
      lacking.erase(same);
    } else {
      (std::ranges::count(saved, sibling) > 0 ? has_doubles : has_others) = true;
    }
  }
  task->was_absent = task->was_absent || found.siblings.empty();
  if (existing_ == Existing::keep && !task->was_absent) {
    ++omissions_.kept;
    if (!has_others && !lacking.empty()) ++omissions_.short_of_siblings;
  } else if (has_others ? existing_ == Existing::overwrite : has_doubles) {
    planned_.push_back({task, saved, found.context});
  } else if (!has_others && !lacking.empty()) {
    planned_.push_back({task, std::move(lacking)});
  } else if (has_others) {
    ++omissions_.kept;
  }
}

void Loader::note_failure(const SharedTask& task, Reply reply) {
  if (std::exchange(task->settled, true)) return;
  if (reply.outcome == Outcome::condition_failed) {
    ++omissions_.kept;
  } else if (may_pass(reply.outcome)) {
    to_repeat_.push_back(task);
    last_failure_ = std::move(reply);
  } else if (reply.outcome == Outcome::bad_request) {
    newly_refused_ = true;
    if (omissions_.refused++ > 0) return;
    omissions_.first_refusal = fmt::format("the key '{}' of the table '{}': {}", printable(task->record.key),
                                           table_.name, reply.error);
  } else {
    throw Failure(reply.outcome, reply.error);
  }
}

std::vector<Loader::Planned> Loader::carry_out_plans() {
  client_.wait();
  std::vector<Planned> plans = std::exchange(planned_, {});
  for (Planned& plan : plans) {
    for (const SavedRecord::Value& value : plan.values)
      put(plan.task, value, std::exchange(plan.replaced, {}));
  }
  client_.wait();
  return plans;
}

// A sibling that seemed lost may only have been late, so a repeated key gets a second look.
void Loader::flush() {
  for (const Planned& plan : carry_out_plans()) {
    if (plan.task->repeated && !plan.task->settled) look_up(plan.task);
  }
  carry_out_plans();
  unflushed_bytes_ = 0;
}

Request Loader::request_for(const Task& task, Action action) const {
  Request request{std::move(action), table_.name, Consistency::quorum,
                  std::min(patience_.limit(), kLoadTimeout)};
  if (table_.options.sort_key != SortKey::none) request.sort = task.record.sort;
  return request;
}

}  // namespace gyre::cli::backup
