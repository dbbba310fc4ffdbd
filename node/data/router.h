// Decides who carries out a request for one key. A peer that holds no replica of the key forwards the request
// to the key's successor, or to the next replica that it can reach. Conditional writes go there even from a
// replica, so that one proposer batches them where several would duel.
//
// A read that gets no answer is simply tried again from here. A write is never submitted twice, so its
// outcome is then unknown. That is why a write at consistency one, which must not fail, is not forwarded. A
// sibling's is all the same, since only replicas can keep a key's version vector short.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "node/data/executor.h"

namespace gyre {

class Router {
 public:
  Router(const Context& context, Executor& executor) : context_(context), executor_(executor) {}

  // A request that has been `forwarded` is not forwarded again.
  void start(const Table& table, Request&& request, Instant deadline, bool forwarded, ReplyTo reply_to);
  size_t bytes_in_flight() const { return bytes_ + executor_.bytes_in_flight(); }

  void on(Forwarded answer);
  void link_failed(PeerId peer);
  void tick();

 private:
  struct Pending {
    PeerId to{};
    uint32_t boot = 0;  // Of that peer. Zero once the link has failed.
    Job job;
    bool writes = false;
    size_t bytes = 0;
    Instant sent_at;
    ReplyTo reply_to;
  };

  std::optional<PeerId> choose_replica(const Table& table, const Job& job, const Request& request) const;
  void forward(PeerId to, Job job, Request request, ReplyTo reply_to);
  Pending take(uint64_t id);
  void answer(const Pending& pending, Reply reply) const;
  bool has_stalled(const Pending& pending) const;

  const Context& context_;
  Executor& executor_;
  std::map<uint64_t, Pending> pending_;
  size_t bytes_ = 0;
};

}  // namespace gyre
