#include "node/post.h"

#include <utility>

#include "wire/peer_codec.h"

namespace gyre {
namespace {

constexpr size_t kFrameBytes = 256 * kKiB;  // A frame ends with the message that reaches this.
constexpr Duration kNewsInterval = 100ms;
constexpr Duration kStrangerMemory = 10min;

Lane lane_of(const Message& message) {
  if (is_one_of<Read, Found, Write, Written, Refused, Forward, Forwarded, Prepare, Promise, Accept>(message))
    return Lane::data;
  return is_one_of<Compare, Compared, Fetch, Fetched, Search, Nominees, Tally, Tallied>(message)
             ? Lane::bulk
             : Lane::control;
}

}  // namespace

Post::Post(Host& host, const View& view, const Store& store, const Gossip& gossip)
    : host_(host), view_(view), store_(store), gossip_(gossip), last_id_(uint64_t{view.boot()} << 44) {}

void Post::send(PeerId to, Message message) {
  if (to == view_.self()) {
    own_.push_back(std::move(message));
    return;
  }
  const Lane lane = lane_of(message);
  Queue& queue = contacts_[to].queued[static_cast<size_t>(lane)];
  if (queue.bytes >= host_.allowance().frame_bytes) return;
  if (queue.messages.empty()) waiting_.emplace_back(to, lane);
  queue.bytes += weight_of(message);
  queue.messages.push_back(std::move(message));
}

void Post::send_after_sync(PeerId to, Message message) {
  held_.push_back({store_.written(), to, std::move(message)});
}

void Post::send_to_whoever_is_at(const Address& address, Message message) {
  Envelope envelope;
  envelope.messages.push_back(std::move(message));
  transmit(address, Lane::control, envelope);
}

// Any state but the first was chosen by others too, and so is safe to tell before it is on our own disk.
void Post::send_news(PeerId to, Epoch known) {
  Contact& contact = contacts_[to];
  if ((view_.epoch() == 1 && !view_.saved()) ||
      (contact.told == view_.epoch() && host_.now() < contact.told_at + kNewsInterval))
    return;
  contact.told = view_.epoch();
  contact.told_at = host_.now();
  const std::span<const Amendment> amendments = view_.chronicle().since(known);
  if (amendments.empty()) send(to, News{view_.shared_state()});
  for (const Amendment& amendment : amendments) send(to, amendment);
}

bool Post::Window::admit(uint64_t sequence) {
  if (sequence > highest) {
    seen = sequence - highest < 64 ? seen << (sequence - highest) : 0;
    highest = sequence;
  }
  if (highest - sequence >= 64) return false;
  const uint64_t bit = uint64_t{1} << (highest - sequence);
  return (std::exchange(seen, seen | bit) & bit) == 0;
}

bool Post::register_arrival(const Address& from, const Envelope& envelope) {
  Contact& contact = contacts_[envelope.from];
  if (envelope.from_boot < contact.boot) return false;
  if (envelope.from_boot > contact.boot) {
    contact.address = from;
    contact.boot = envelope.from_boot;
    contact.received = {};
  }
  contact.heard_at = host_.now();
  return envelope.sequence != 0 && envelope.to_boot == view_.boot() &&
         contact.received.admit(envelope.sequence);
}

uint32_t Post::boot_of(PeerId peer) const {
  const auto contact = contacts_.find(peer);
  return contact != contacts_.end() ? contact->second.boot : 0;
}

void Post::forget_strangers() {
  flush();
  erase_if(contacts_, [&](const auto& entry) {
    return gossip_.health(entry.first) == nullptr && entry.second.heard_at + kStrangerMemory < host_.now();
  });
}

std::vector<Message> Post::take_own() {
  for (; !held_.empty() && held_.front().until <= store_.synced(); held_.pop_front()) {
    acknowledged_ = held_.front().until;
    send(held_.front().to, std::move(held_.front().message));
  }
  return std::exchange(own_, {});
}

void Post::flush() {
  if (!view_.booted()) return;
  for (const auto& [to, lane] : waiting_) flush_lane(to, lane);
  waiting_.clear();
}

void Post::flush_lane(PeerId to, Lane lane) {
  Contact& contact = contacts_[to];
  const Health* member = gossip_.health(to);
  // Peers that have all moved meet by their --join lists, before gossip can tell where they now are.
  const Address& address =
      member == nullptr || contact.boot > member->boot() ? contact.address : member->address;
  auto& [queue, queued_bytes] = contact.queued[static_cast<size_t>(lane)];

  for (auto next = queue.begin(); next != queue.end() && !address.empty();) {
    const auto first = next;
    for (size_t bytes = 0; next != queue.end() && bytes < kFrameBytes; ++next) bytes += weight_of(*next);
    Envelope envelope{.to = to,
                      .to_boot = contact.boot,
                      .sequence = lane == Lane::data ? ++contact.sent : 0,
                      .messages = {std::move_iterator(first), std::move_iterator(next)}};
    transmit(address, lane, envelope);
  }
  queue.clear();
  queued_bytes = 0;
}

void Post::transmit(const Address& address, Lane lane, Envelope& envelope) {
  envelope.cluster = view_.shared_state() ? view_.state().cluster : ClusterId::none;
  envelope.epoch = view_.epoch();
  envelope.from = view_.self();
  envelope.from_boot = view_.boot();
  envelope.life = view_.life(acknowledged_);
  frame_.clear();
  encode_envelope(envelope, frame_);
  host_.send(address, lane, frame_);
  if (frame_.capacity() > 4 * kFrameBytes) std::string().swap(frame_);
}

}  // namespace gyre
