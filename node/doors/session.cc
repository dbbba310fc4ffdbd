#include "node/doors/session.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "node/atomic/effects.h"

namespace gyre {
namespace {

// Writes wait for syncs, so it takes many to keep a peer busy. Reads do not, and any may bring a large value.
constexpr size_t kMaxRequestsAtOnce = 1024;
constexpr size_t kMaxReadsAtOnce = 128;
constexpr size_t kMaxReplyBytes = 8 * kMiB;  // Unsent, or to be expected from reads.
constexpr size_t kMaxReservedBytes = 8 * kMaxValueBytes;

}  // namespace

Session::Session(Connection& connection, Gate& gate, std::unique_ptr<Dialect> dialect, std::string_view token)
    : connection_(connection), peer_(gate.peer()), pass_(gate), dialect_(std::move(dialect)) {
  static std::atomic<uint64_t> connections = 0;
  pass_.present(token);
  pass_.denial();  // So that a client with a good token may be idle from the start.
  dialect_->begin(
      {++connections, [this] { return peer_.context().clock.now(); }, gate.locked() ? &pass_ : nullptr});
}

size_t Session::held_bytes() const {
  return slots_.size() * sizeof(Slot) + early_bytes_ + (held_ ? held_->first.bytes() : 0) +
         dialect_->held_bytes();
}

// A client that writes a whole pipeline before it reads would wait for us while we waited for it.
size_t Session::backlog() const {
  const size_t unsent = connection_.unsent_bytes();
  return unsent >= kMaxReplyBytes / 2 && connection_.may_run_ahead() ? 0 : unsent;
}

// A first reply that holds up many others must go, or their memory could never be freed.
bool Session::must_put_off_large(bool first) const {
  return (!first || early_bytes_ < kLargeReplyBytes) && connection_.crowded();
}

bool Session::can_resume_front() const {
  return postponed_ > 0 && slots_.front().postponed && backlog() < kMaxReplyBytes &&
         !must_put_off_large(true);
}

bool Session::listening() const {
  if (postponed_ > 0) return can_resume_front();
  const bool has_room = slots_.size() < kMaxRequestsAtOnce && reads_ < kMaxReadsAtOnce &&
                        reads_ * read_bytes_ + unsent_bytes() < kMaxReplyBytes &&
                        reserved_bytes_ < kMaxReservedBytes;
  return has_room && !peer_.busy() && (held_ ? !must_wait(held_->second) : !dialect_->awaits_reply());
}

bool Session::must_wait(Subject subject) const {
  return !running_.empty() &&
         (subject == kEveryRecord || running_.contains(subject) || running_.contains(kEveryRecord));
}

size_t Session::hear(std::string_view input) {
  const size_t offered = input.size();
  while (can_resume_front()) {
    Slot& front = slots_.front();
    --postponed_;
    front.postponed = false;
    submit(front, Request(std::get<Request>(front.kept)));
  }
  if (held_ && listening()) {
    auto [request, subject] = *std::exchange(held_, std::nullopt);
    start(std::move(request), subject);
  }
  while (!ended_ && listening()) {
    std::optional<std::string> farewell = winding_down_ ? dialect_->farewell(input) : std::nullopt;
    Dialect::Parsed parsed = farewell ? Dialect::Remark{std::move(*farewell), true} : dialect_->parse(input);
    if (auto* request = std::get_if<Request>(&parsed)) {
      const Subject subject = subject_of(*request);
      if (must_wait(subject)) {
        held_.emplace(std::move(*request), subject);
      } else {
        start(std::move(*request), subject);
      }
    } else if (auto* words = std::get_if<Dialect::Remark>(&parsed)) {
      remark(std::move(*words));
    } else {
      break;
    }
  }
  return offered - input.size();
}

void Session::start(Request&& request, Subject subject) {
  const bool writes = request.writes();
  Slot& slot = slots_.emplace_back(subject, writes ? largest_effect(request) : 0);
  running_.insert(subject);
  reserved_bytes_ += slot.bytes;
  if (!writes) {
    ++reads_;
    slot.kept = request;
  }
  submit(slot, std::move(request));
}

void Session::submit(Slot& slot, Request&& request) {
  pass_.submit(std::move(request), [this, &slot](Reply&& reply) { answer(slot, std::move(reply)); });
}

void Session::remark(Dialect::Remark&& remark) {
  Slot& slot = slots_.emplace_back(kEveryRecord, remark.bytes.size());
  slot.done = true;
  slot.kept = std::move(remark.bytes);
  early_bytes_ += slot.bytes;
  release_slots();
  ended_ = remark.hang_up;
  if (ended_) connection_.hang_up();
}

void Session::wind_down() {
  winding_down_ = true;
  connection_.pause();
}

void Session::closed() {
  closed_ = true;
  postponed_ = 0;
  for (Slot& slot : slots_) {
    if (std::exchange(slot.postponed, false)) finish(slot);
  }
  release_slots();
}

// How large a read's reply will be is only a guess. If there is no room for it, the read is made again later.
void Session::answer(Slot& slot, Reply&& reply) {
  const bool first = &slot == &slots_.front();  // The replies behind it can go only once it has.
  const size_t bytes = reply.bytes();
  if (std::holds_alternative<Request>(slot.kept)) {
    read_bytes_ = std::max(bytes, read_bytes_ - read_bytes_ / 8);
    const bool full = (first ? backlog() : unsent_bytes()) >= 2 * kMaxReplyBytes;
    if (!closed_ && (full || (bytes >= kLargeReplyBytes && must_put_off_large(first)))) {
      slot.postponed = true;
      ++postponed_;
      return connection_.pause();
    }
  }
  finish(slot);
  if (closed_) return release_slots();
  if (first) {
    dialect_->format(std::move(reply), connection_.output());
    return release_slots();
  }
  slot.kept = std::move(reply);
  slot.bytes = bytes;
  early_bytes_ += bytes;
}

void Session::finish(Slot& slot) {
  slot.done = true;
  running_.erase(slot.subject);
  reserved_bytes_ -= std::exchange(slot.bytes, 0);
  if (std::holds_alternative<Request>(slot.kept)) --reads_;
}

void Session::release_slots() {
  for (; !slots_.empty() && slots_.front().done; slots_.pop_front()) {
    Slot& slot = slots_.front();
    std::string& out = connection_.output();
    early_bytes_ -= slot.bytes;
    if (closed_) continue;
    if (Reply* reply = std::get_if<Reply>(&slot.kept)) dialect_->format(std::move(*reply), out);
    if (const std::string* remark = std::get_if<std::string>(&slot.kept)) out += *remark;
  }
}

}  // namespace gyre
