// The Redis protocol, on the table `default`. docs/redis.md says what each command promises.
//
// A command becomes a remark, one request, a request for each of its keys, or a walk. What is needed to
// word its reply waits in a queue, since replies come back in order.
#pragma once

#include <cstddef>
#include <deque>
#include <memory>
#include <optional>
#include <string>

#include "node/doors/dialect.h"
#include "node/doors/redis/courtesies.h"
#include "node/doors/redis/reader.h"
#include "node/doors/redis/transaction.h"
#include "node/doors/redis/walk.h"

namespace gyre {

class RespDialect final : public Dialect {
 public:
  void begin(const Setting& setting) override { setting_ = setting; }
  Parsed parse(std::string_view& input) override;
  bool awaits_reply() const override { return walk_ && !owed_.empty(); }
  bool mid_command() const override { return walk_ || !owed_.empty(); }
  std::optional<std::string> farewell(std::string_view input) const override;
  void format(Reply&& reply, std::string& out) override;
  size_t held_bytes() const override;
  bool mid_request() const override { return reader_.within_command(); }
  std::string refusal(Refusal why) const override;

 private:
  // A command whose requests have not all been answered.
  struct Owed {
    const redis::Command* command = nullptr;
    redis::Protocol protocol = redis::Protocol::resp2;
    redis::Form form{};
    uint32_t replies = 1;  // To the requests that have been made so far.
    std::unique_ptr<redis::Transaction> transaction;
  };

  Parsed interpret(std::span<std::string> words);
  Parsed begin_one_key(const redis::Command& command, redis::Arguments arguments);
  Parsed begin_many_keys(const redis::Command& command, redis::Arguments arguments);
  Request next_key();
  Parsed begin_walk(const redis::Command& command, redis::Arguments arguments);
  Request next_page();
  Parsed steer_transaction(const redis::Command& command);
  Parsed execute(const redis::Command& command);
  Remark queued(const redis::Objection& objection);
  // An error that also dooms the open transaction, if there is one.
  Remark refuse(const std::string& why);
  void gather(Owed& owed, Reply& reply, std::string& out);

  Setting setting_;
  redis::Reader reader_;
  redis::Caller caller_;
  std::unique_ptr<redis::Transaction> transaction_;
  bool tried_to_watch_ = false;

  const redis::Command* current_ = nullptr;  // The last that was read, while it has more requests to make.
  redis::Arguments keys_left_;
  std::optional<redis::Walk> walk_;

  std::deque<Owed> owed_;
  std::optional<redis::Tally> tally_;  // For the first of those.
  size_t executing_bytes_ = 0;         // Of their transactions.
};

}  // namespace gyre
