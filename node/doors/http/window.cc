#include "node/doors/http/window.h"

#include <algorithm>
#include <utility>

namespace gyre::http {
namespace {

constexpr size_t kMaxSlots = 256;
constexpr size_t kMaxWindowBytes = 4 * kMiB;
constexpr size_t kMaxReads = 4;  // Any one may bring a value of the largest size.

}  // namespace

bool Window::admits(const Request& request) const {
  if (slots_.size() >= kMaxSlots || bytes_ >= kMaxWindowBytes || reads_ >= kMaxReads) return false;
  const Subject subject = subject_of(request);
  return std::ranges::none_of(slots_,
                              [&](const Slot& slot) { return !slot.reply && slot.subject == subject; });
}

uint64_t Window::add(const Request& request, uint64_t line) {
  const bool reads = !request.writes();
  slots_.push_back({.line = line,
                    .key = *request.key(),
                    .subject = subject_of(request),
                    .has_value = reads || std::holds_alternative<Increment>(request.action),
                    .reads = reads,
                    .bytes = request.bytes()});
  reads_ += reads ? 1 : 0;
  bytes_ += slots_.back().bytes;
  return taken_ + slots_.size() - 1;
}

void Window::answer(uint64_t ticket, Reply reply) {
  Slot& slot = slots_.at(ticket - taken_);
  bytes_ -= std::exchange(slot.bytes, reply.bytes());
  bytes_ += slot.bytes;
  slot.reply = std::move(reply);
}

Window::Slot Window::take_front() {
  Slot slot = std::move(slots_.front());
  slots_.pop_front();
  ++taken_;
  reads_ -= slot.reads ? 1 : 0;
  bytes_ -= slot.bytes;
  return slot;
}

}  // namespace gyre::http
