#include "node/doors/redis/transaction.h"

#include <utility>

#include <fmt/format.h>

#include "wire/faults.h"

namespace gyre::redis {
namespace {

constexpr size_t kMaxQueuedReplyBytes = 64 * kKiB;

std::string too_long() {
  return fmt::format("a transaction has at most {} commands and 8 MiB of values: use several", kMaxSteps);
}

}  // namespace

Objection Transaction::queue(const Command& command, Arguments arguments) {
  if (refusal_) return {};
  const bool many_keys = command.kind == Command::Kind::many_keys;
  const size_t stride = many_keys ? command.stride() : arguments.size();
  Queued queued{.many_keys = many_keys};
  for (; !arguments.empty(); arguments = arguments.subspan(stride)) {
    if (Objection fault = fault_in_key(arguments[0])) return fault;
    if (update_.key.empty()) update_.key = arguments[0];
    if (update_.key != arguments[0]) {
      return fmt::format(
          "a transaction works on one key, and this one names '{}' and '{}'. Use a transaction for each key, "
          "or "
          "a pipeline without MULTI",
          excerpt(update_.key), excerpt(arguments[0]));
    }
    Operation operation;
    if (const Objection objection = command.translate(arguments.subspan(1, stride - 1), operation)) {
      Writer{queued.reply}.error(*objection);
      break;
    }
    operand_bytes_ += operation.step.operand.size();
    if (update_.steps.size() == kMaxSteps || operand_bytes_ > kMaxValueBytes) return too_long();
    update_.steps.push_back(std::move(operation.step));
    queued.form = operation.form;
    ++queued.steps;
  }
  return add(std::move(queued));
}

Objection Transaction::queue_reply(std::string reply) {
  return refusal_ ? std::nullopt : add({.reply = std::move(reply)});
}

Objection Transaction::add(Queued queued) {
  reply_bytes_ += queued.reply.size();
  if (reply_bytes_ > kMaxQueuedReplyBytes)
    return "too much is echoed in this transaction: send that outside it";
  if (queued_.size() == kMaxSteps) return too_long();
  queued_.push_back(std::move(queued));
  return {};
}

void Transaction::refuse(std::string why) {
  if (refusal_) return;
  *this = {};
  refusal_ = std::move(why);
}

Request Transaction::take_request() {
  operand_bytes_ = 0;
  return {std::exchange(update_, {})};
}

void Transaction::report(const Updated& updated, Writer to) const {
  to.array(queued_.size());
  size_t next = 0;
  for (const Queued& queued : queued_) {
    if (queued.steps == 0) {
      to.out += queued.reply;
    } else if (queued.many_keys) {
      Tally tally(queued.form, to.protocol);
      for (size_t step = 0; step < queued.steps; ++step) tally.add(updated.results.at(next++));
      tally.finish(false, to.out);
    } else {
      say(queued.form, updated.results.at(next++), updated.now, to);
    }
  }
}

size_t Transaction::bytes() const {
  return operand_bytes_ + reply_bytes_ + update_.steps.size() * sizeof(Step) +
         queued_.size() * sizeof(Queued);
}

}  // namespace gyre::redis
