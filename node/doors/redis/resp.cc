#include "node/doors/redis/resp.h"

#include <utility>

#include <fmt/format.h>

#include "wire/faults.h"

namespace gyre {
namespace {

using redis::Arguments;
using redis::Command;
using redis::Objection;
using Kind = Command::Kind;

constexpr std::string_view kNoWatch =
    "Gyre has no WATCH. Use SET with NX, INCR, or MULTI and EXEC on one key. To compare and set, use "
    "`gyre put --if-version` or HTTP's If-Match";

Dialect::Remark error_remark(std::string_view text, std::string_view code = "ERR") {
  Dialect::Remark remark;
  redis::Writer{remark.bytes}.error(text, code);
  return remark;
}

Dialect::Remark ok_remark() { return {"+OK\r\n"}; }

}  // namespace

Dialect::Parsed RespDialect::parse(std::string_view& input) {
  if (!keys_left_.empty()) return next_key();
  if (walk_) return next_page();
  switch (reader_.read(input)) {
    case redis::Reader::Found::nothing_yet:
      return NeedMore{};
    case redis::Reader::Found::command:
      return interpret(reader_.words());
    case redis::Reader::Found::oversized:
      return refuse(
          fmt::format("the command is too large: a key has at most {} bytes, and all the values {} (8 MiB)",
                      kMaxKeyBytes, kMaxValueBytes));
    case redis::Reader::Found::nonsense:
      break;
  }
  return Remark{error_remark(fmt::format("Protocol error: {}", reader_.complaint())).bytes, true};
}

// The protocol has no way to say that a command was not begun, so all that have arrived are answered first.
std::optional<std::string> RespDialect::farewell(std::string_view input) const {
  const bool between =
      input.empty() && !reader_.within_command() && keys_left_.empty() && !walk_ && !transaction_;
  return between ? std::optional<std::string>("") : std::nullopt;
}

Dialect::Parsed RespDialect::interpret(std::span<std::string> words) {
  const Command* command = redis::find_command(words[0]);
  if (command == nullptr) return refuse(redis::unknown_command(words[0]));
  const Arguments arguments = words.subspan(1);
  if (const auto denial = setting_.pass != nullptr ? setting_.pass->denial() : std::nullopt;
      denial && !redis::needs_no_token(*command)) {
    if (command->name == "exec" || command->name == "discard") transaction_.reset();
    if (transaction_) transaction_->refuse(denial->why);
    Remark remark;
    redis::deny(*denial, {remark.bytes});
    return remark;
  }
  if (!arguments.empty() && command->name == "exec") {
    if (std::exchange(transaction_, nullptr)) tried_to_watch_ = false;
    return error_remark("Transaction discarded because of: " + redis::wrong_count(command->name),
                        "EXECABORT");
  }
  if (!command->takes(words.size()) ||
      (command->kind == Kind::many_keys && arguments.size() % command->stride() != 0))
    return refuse(redis::wrong_count(command->name));

  if (command->names_keys()) {
    if (transaction_) return queued(transaction_->queue(*command, arguments));
    return command->kind == Kind::one_key ? begin_one_key(*command, arguments)
                                          : begin_many_keys(*command, arguments);
  }
  if (command->kind == Kind::transaction) return steer_transaction(*command);
  if (command->name == "reset" || command->name == "quit") {
    transaction_.reset();
    tried_to_watch_ = false;
  }
  if (transaction_ && command->kind != Kind::remark)
    return refuse(fmt::format("'{}' cannot be part of a transaction: send it before MULTI or after EXEC",
                              command->name));
  if (command->kind == Kind::key_space) return begin_walk(*command, arguments);
  std::string reply = redis::courtesy(*command, arguments, setting_, caller_);
  if (transaction_) return queued(transaction_->queue_reply(std::move(reply)));
  return Remark{std::move(reply), command->name == "quit"};
}

Dialect::Parsed RespDialect::begin_one_key(const Command& command, Arguments arguments) {
  redis::Operation operation;
  if (const Objection objection = command.translate(arguments.subspan(1), operation))
    return error_remark(*objection);
  owed_.push_back({&command, caller_.protocol, operation.form});
  return Parsed(std::in_place_type<Request>,
                redis::action_for(std::move(arguments[0]), std::move(operation.step)));
}

// A key or a value that is past its limit must stop the command before any of it runs.
Dialect::Parsed RespDialect::begin_many_keys(const Command& command, Arguments arguments) {
  for (size_t index = 0; index < arguments.size(); ++index) {
    const bool is_key = index % command.stride() == 0;
    const std::string& word = arguments[index];
    if (const Objection fault = is_key ? fault_in_key(word) : fault_in_value(word))
      return error_remark(*fault);
  }
  current_ = &command;
  keys_left_ = arguments;
  owed_.push_back({&command, caller_.protocol, command.form, 0});
  return next_key();
}

Request RespDialect::next_key() {
  const Arguments words = keys_left_.first(current_->stride());
  keys_left_ = keys_left_.subspan(words.size());
  ++owed_.back().replies;
  redis::Operation operation;
  current_->translate(words.subspan(1), operation);
  return {redis::action_for(std::move(words[0]), std::move(operation.step))};
}

Dialect::Parsed RespDialect::begin_walk(const Command& command, Arguments arguments) {
  auto begun = redis::Walk::begin(command, arguments);
  if (const std::string* objection = std::get_if<std::string>(&begun)) return error_remark(*objection);
  current_ = &command;
  walk_ = std::get<redis::Walk>(std::move(begun));
  return next_page();
}

Request RespDialect::next_page() {
  owed_.push_back({current_, caller_.protocol});
  return walk_->next_request();
}

Dialect::Parsed RespDialect::steer_transaction(const Command& command) {
  if (command.name == "watch") {
    tried_to_watch_ = true;
    return refuse(std::string(kNoWatch));
  }
  if (command.name == "unwatch") {
    tried_to_watch_ = false;
    return transaction_ ? queued(transaction_->queue_reply(ok_remark().bytes)) : ok_remark();
  }
  if (command.name == "multi") {
    if (transaction_) return error_remark("MULTI calls can not be nested");
    transaction_ = std::make_unique<redis::Transaction>();
    // A client that did not wait for the answer to its WATCH must not write unguarded.
    if (tried_to_watch_) transaction_->refuse(std::string(kNoWatch));
    return ok_remark();
  }
  if (!transaction_)
    return error_remark(command.name == "exec" ? "EXEC without MULTI" : "DISCARD without MULTI");
  tried_to_watch_ = false;
  if (command.name == "exec") return execute(command);
  transaction_.reset();
  return ok_remark();
}

Dialect::Parsed RespDialect::execute(const Command& command) {
  std::unique_ptr<redis::Transaction> transaction = std::move(transaction_);
  if (const Objection& why = transaction->refusal())
    return error_remark("Transaction discarded because of previous errors. The first: " + *why, "EXECABORT");
  if (!transaction->has_steps()) {
    Remark remark;
    transaction->report({}, {remark.bytes, caller_.protocol});
    return remark;
  }
  Request request = transaction->take_request();
  executing_bytes_ += transaction->bytes();
  owed_.push_back({.command = &command, .protocol = caller_.protocol, .transaction = std::move(transaction)});
  return request;
}

Dialect::Remark RespDialect::queued(const Objection& objection) {
  return objection ? refuse(*objection) : Remark{"+QUEUED\r\n"};
}

Dialect::Remark RespDialect::refuse(const std::string& why) {
  if (transaction_) transaction_->refuse(why);
  return error_remark(why);
}

void RespDialect::format(Reply&& reply, std::string& out) {
  Owed& owed = owed_.front();
  const redis::Writer to{out, owed.protocol};
  if (owed.command->kind == Kind::many_keys) return gather(owed, reply, out);
  if (owed.command->kind == Kind::key_space) {
    if (walk_->take(reply, to)) walk_.reset();
  } else if (owed.transaction && reply.outcome == Outcome::done) {
    owed.transaction->report(std::get<Updated>(reply.result), to);
  } else if (const std::optional<StepResult> result = redis::take_result(reply)) {
    say(owed.form, *result, needs_clock(owed.form) ? setting_.now() : WallTime(), to);
  } else {
    to.failure(reply);
  }
  if (owed.transaction) executing_bytes_ -= owed.transaction->bytes();
  owed_.pop_front();
}

void RespDialect::gather(Owed& owed, Reply& reply, std::string& out) {
  if (!tally_) tally_.emplace(owed.form, owed.protocol);
  const std::optional<StepResult> result = redis::take_result(reply);
  result ? tally_->add(*result) : tally_->fail(std::move(reply));
  const bool is_current = owed_.size() == 1;
  if (is_current && tally_->failed()) keys_left_ = {};
  if (--owed.replies > 0 || (is_current && !keys_left_.empty())) return;
  tally_->finish(owed.command->writes(), out);
  tally_.reset();
  owed_.pop_front();
}

size_t RespDialect::held_bytes() const {
  return reader_.held_bytes() + executing_bytes_ + (transaction_ ? transaction_->bytes() : 0) +
         (walk_ ? walk_->bytes() : 0) + (tally_ ? tally_->bytes() : 0);
}

std::string RespDialect::refusal(Refusal why) const {
  // Clients know this one by its words.
  if (why == Refusal::too_many_clients) return error_remark("max number of clients reached").bytes;
  if (why == Refusal::no_token) return error_remark(explain(why), "NOAUTH").bytes;
  return error_remark(explain(why), why == Refusal::no_memory ? "TRYAGAIN" : "ERR").bytes;
}

}  // namespace gyre
