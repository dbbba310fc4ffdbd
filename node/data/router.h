// Decides who coordinates a get, a put or a delete. A peer that holds no replica of the key forwards the
// request to the key's successor, or to the next replica that it can reach.
//
// A read that gets no answer is simply tried again from here. A write is never submitted twice, so its
// outcome is then unknown.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "node/context.h"
#include "node/data/coordinator.h"

namespace gyre {

class Router {
 public:
  Router(const Context& context, const Replica& replica, Coordinator& coordinator)
      : context_(context), replica_(replica), coordinator_(coordinator) {}

  void start(Request request, Instant deadline, ReplyTo reply_to);
  size_t bytes_in_flight() const { return bytes_ + coordinator_.bytes_in_flight(); }

  // `first_arrival` is false if the network may have delivered this before.
  void on(PeerId from, Forward forward, bool first_arrival);
  void on(Forwarded answer);
  void tick();

 private:
  struct Pending {
    PeerId to{};
    std::optional<Request> read;  // Kept for another try.
    bool trace = false;
    size_t bytes = 0;
    Instant sent_at;
    Instant deadline;
    ReplyTo reply_to;
  };

  std::optional<PeerId> choose_replica(const std::string& key) const;
  void forward(PeerId to, Request request, Instant deadline, ReplyTo reply_to);
  Pending take(uint64_t id);
  void answer(const Pending& pending, Reply reply) const;
  bool has_stalled(const Pending& pending) const;

  const Context& context_;
  const Replica& replica_;
  Coordinator& coordinator_;
  std::map<uint64_t, Pending> pending_;
  size_t bytes_ = 0;
};

// Past this, a peer stops reading from its clients. It refuses forwarded requests at twice as much.
inline constexpr size_t kBusyBytes = 32 * kMiB;

}  // namespace gyre
