// What a peer puts up with from its clients: how long it waits for one, how much memory all their
// connections may hold, and how many there may be. It is arithmetic only, and the sockets apply it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "base/bytes.h"
#include "base/time.h"
#include "node/budget.h"

namespace gyre {

struct ClientLimits {
  size_t memory_bytes = Budget().client_bytes();
  std::function<bool()> memory_is_scarce = [] { return false; };  // In the peer as a whole.
  size_t connections = 10'000;
  Duration first_word = 60s;
  Duration rest_of_request = 10s;  // Each KiB that comes earns back a second of it.
  Duration taking_of_replies = 60s;
  Duration goodbye = 5s;
  Duration review_interval = 250ms;

  size_t usable_bytes() const { return memory_is_scarce() ? memory_bytes / 8 : memory_bytes; }
  // Past this, connections keep no spare room in their buffers.
  size_t tight_bytes() const { return usable_bytes() / 4; }
  // Up to this, replies may pile up for a client that is still sending.
  size_t spare_bytes() const { return usable_bytes() / 2; }
  // Past this, large requests take turns, large replies are put off, and clients that hold much and lag are
  // refused.
  size_t crowded_bytes() const { return usable_bytes() / 4 * 3; }
};

// What a connection needs its client to do next.
enum class Awaited : uint8_t {
  nothing,  // It is the peer's turn.
  memory,   // It has a large reply to put off. Those that hold much meanwhile could block each other.
  next_request,
  first_word,
  rest_of_request,
  taking_of_replies,
  goodbye,
};

// Follows one client's progress. It counts reviews and reads no clock, so that time in which the peer itself
// stood still is not held against the client.
class Vigil {
 public:
  void received(size_t bytes) { received_ += bytes; }
  void sent(size_t bytes) { sent_ += bytes; }
  // Since the last review.
  bool quiet() const { return received_ + sent_ == 0; }

  // Once in each review interval. Returns whether the client's time is up.
  bool review(Awaited awaited, const ClientLimits& limits);
  // How far it has fallen behind a brisk pace, up to two seconds.
  Duration lag() const;

 private:
  Awaited awaited_ = Awaited::nothing;
  Duration waited_{};
  Duration lag_{};
  size_t received_ = 0;
  size_t sent_ = 0;
};

// Where there is no room for many large requests to arrive at once, it lets one come to its end while the
// senders of the others are pushed back.
class Turnstile {
 public:
  // Whether a connection that holds so much of an unfinished request may be read.
  bool admits(const void* connection, size_t unfinished_bytes, bool crowded, Instant now);
  // Its request is whole, or it has closed.
  void leave(const void* connection) {
    if (inside_ == connection) inside_ = nullptr;
  }

 private:
  const void* inside_ = nullptr;
  Instant until_{};  // So that one that stalls does not stop them all.
};

struct Holding {
  size_t bytes = 0;  // That refusing the client would free.
  Duration lag{};
};

// The clients to refuse, by their indexes, when all connections hold `total` bytes. Those that hold most and
// make least progress go first. One that keeps up goes only if the whole budget is spent.
std::vector<size_t> choose_victims(std::span<const Holding> holdings, size_t total,
                                   const ClientLimits& limits);

// How a process's descriptors are shared out. What is left above `sockets` is for storage.
struct Seats {
  size_t clients = 0;  // With this many sockets open, a caller is let in only to see whether it is a peer.
  size_t lobby = 0;    // How many such callers there may be at once.
  size_t sockets = 0;  // With this many, nobody is let in.
};
Seats seats_for(size_t descriptors, const ClientLimits& limits);

}  // namespace gyre
