// The commands between MULTI and EXEC. They must all name one key, and become one Update.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "node/doors/redis/commands.h"

namespace gyre::redis {

class Transaction {
 public:
  // An objection from either of these must end in `refuse`. Arguments that are merely wrong are no cause for
  // one: as in Redis, that command then fails when its turn comes, and the others run.
  Objection queue(const Command& command, Arguments arguments);
  Objection queue_reply(std::string reply);

  // None of it will run.
  void refuse(std::string why);
  const Objection& refusal() const { return refusal_; }

  bool has_steps() const { return !update_.steps.empty(); }
  Request take_request();
  // Writes the reply to EXEC.
  void report(const Updated& updated, Writer to) const;
  size_t bytes() const;

 private:
  struct Queued {
    Form form{};
    size_t steps = 0;
    bool many_keys = false;
    std::string reply;  // If it has no steps.
  };

  Objection add(Queued queued);

  Update update_;
  std::vector<Queued> queued_;
  size_t operand_bytes_ = 0;
  size_t reply_bytes_ = 0;
  Objection refusal_;
};

}  // namespace gyre::redis
