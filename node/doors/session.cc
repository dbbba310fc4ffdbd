#include "node/doors/session.h"

#include <algorithm>
#include <functional>
#include <utility>

namespace gyre {
namespace {

constexpr size_t kMaxRequestsAtOnce = 128;
constexpr size_t kMaxReplyBytes = 8 * kMiB;  // Unsent, or to be expected.

}  // namespace

bool Session::can_resume_front() const {
  return postponed_ > 0 && slots_.front().postponed && connection_.unsent_bytes() < kMaxReplyBytes;
}

bool Session::listening() const {
  if (postponed_ > 0) return can_resume_front();
  const bool has_room =
      slots_.size() < kMaxRequestsAtOnce && slots_.size() * reply_bytes_ + unsent_bytes() < kMaxReplyBytes;
  return has_room && !peer_.busy() && !(held_ && must_wait(held_->second));
}

bool Session::must_wait(Subject subject) const {
  return std::ranges::any_of(slots_, [&](const Slot& slot) {
    return !slot.done && (!subject || !slot.subject || slot.subject == subject);
  });
}

size_t Session::hear(std::string_view input) {
  const size_t offered = input.size();
  while (can_resume_front()) {
    --postponed_;
    slots_.front().postponed = false;
    submit(slots_.front(), *std::exchange(slots_.front().read, std::nullopt));
  }
  if (held_ && listening()) {
    auto [request, subject] = *std::exchange(held_, std::nullopt);
    submit(std::move(request), subject);
  }
  while (!ended_ && listening()) {
    Dialect::Parsed parsed = dialect_->parse(input);
    if (auto* request = std::get_if<Request>(&parsed)) {
      const std::string* key = request->key();
      const Subject subject = key != nullptr ? Subject(std::hash<std::string>()(*key)) : std::nullopt;
      if (must_wait(subject)) {
        held_.emplace(std::move(*request), subject);
      } else {
        submit(std::move(*request), subject);
      }
    } else if (auto* remark = std::get_if<Dialect::Remark>(&parsed)) {
      reply_bytes_ = std::max(reply_bytes_, remark->bytes.size());
      early_bytes_ += remark->bytes.size();
      slots_.push_back({.done = true, .early_reply = std::move(remark->bytes)});
      release_slots();
      ended_ = remark->hang_up;
      if (ended_) connection_.hang_up();
    } else {
      break;
    }
  }
  return offered - input.size();
}

void Session::submit(Request request, Subject subject) {
  Slot& slot = slots_.emplace_back(subject, request.writes());
  if (!slot.writes) slot.read = request;
  submit(slot, std::move(request));
}

void Session::submit(Slot& slot, Request request) {
  peer_.submit(std::move(request), [this, &slot](Reply&& reply) { answer(slot, reply); });
}

void Session::closed() {
  closed_ = true;
  postponed_ = 0;
  for (Slot& slot : slots_) slot.done = slot.done || slot.postponed;
  release_slots();
}

// How large a read's reply will be is only a guess. If there is no room for it, the read is made again later.
void Session::answer(Slot& slot, const Reply& reply) {
  const bool first = &slot == &slots_.front();  // The replies behind it can go only once it has.
  if (slot.read && !closed_ && (first ? connection_.unsent_bytes() : unsent_bytes()) >= 2 * kMaxReplyBytes) {
    slot.postponed = true;
    ++postponed_;
    return connection_.pause();
  }
  std::string& out = first ? connection_.output() : slot.early_reply;
  const size_t before = out.size();
  if (!closed_) dialect_->format(reply, slot.writes, out);
  if (!first) early_bytes_ += out.size();
  reply_bytes_ = std::max(out.size() - before, reply_bytes_ - reply_bytes_ / 8);
  slot.done = true;
  release_slots();
}

void Session::release_slots() {
  for (; !slots_.empty() && slots_.front().done; slots_.pop_front()) {
    connection_.output() += slots_.front().early_reply;
    early_bytes_ -= slots_.front().early_reply.size();
  }
}

}  // namespace gyre
