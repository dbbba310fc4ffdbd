#include "node/doors/http/exchange.h"

#include <optional>
#include <utility>

namespace gyre::http {
namespace {

class Question final : public Exchange {
 public:
  Question(Call& call, Request request, Presenter present)
      : Exchange(call), request_(std::move(request)), present_(present) {}

  void take_body(std::string_view piece) override { std::get<Put>(request_->action).value += piece; }
  bool can_advance() const override { return request_ && call_.reader.done(); }
  void advance() override { submit(*std::exchange(request_, std::nullopt)); }
  size_t held_bytes() const override { return request_ ? request_->bytes() : 0; }

 private:
  void answered(Reply& reply, uint64_t) override {
    if (reply.outcome != Outcome::done) return call_.responder.fail(Problem(reply));
    if (reply.bytes() >= kLargeReplyBytes && call_.connection.crowded())
      throw Problem(503, std::string(explain(Refusal::no_memory)));
    present_(call_, reply);
  }

  std::optional<Request> request_;
  Presenter present_;
};

}  // namespace

Request Call::request(Action action) const {
  using enum Consistency;
  return {.action = std::move(action),
          .table = table,
          .consistency =
              parameters.choice<Consistency>("consistency", {{"quorum", quorum}, {"one", one}, {"all", all}}),
          .timeout = parameters.duration("timeout").value_or(kDefaultTimeout)};
}

void Exchange::submit(Request request, uint64_t ticket) {
  ++awaited_;
  call_.backend.submit(std::move(request), [this, ticket](Reply&& reply) {
    --awaited_;
    if (!call_.responder.done()) call_.attempt([&] { answered(reply, ticket); });
    // The first has the connection look again at whether anything is owed, and the second has the door go on.
    call_.connection.output();
    call_.connection.pause();
  });
}

std::unique_ptr<Exchange> ask(Call& call, Request request, Presenter present) {
  return std::make_unique<Question>(call, std::move(request), present);
}

}  // namespace gyre::http
