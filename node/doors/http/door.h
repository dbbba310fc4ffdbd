// A connection that speaks HTTP/1.1. Its requests are served one at a time, so pipelined ones take effect in
// order. Each goes through the reader, the routes and the guard, and then becomes an Exchange.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "node/doors/conversation.h"
#include "node/doors/http/backend.h"
#include "node/doors/http/exchange.h"
#include "node/doors/http/routes.h"

namespace gyre::http {

class Door final : public Conversation {
 public:
  Door(Connection& connection, std::unique_ptr<Backend> backend)
      : connection_(connection), backend_(std::move(backend)) {}

  size_t hear(std::string_view input) override;
  bool listening() const override { return next_step() != Step::wait; }
  bool owes_replies() const override;
  void closed() override { ended_ = true; }
  void wind_down() override;
  bool anonymous() const override { return backend_->needs_token() && !admitted_; }

  size_t held_bytes() const override;
  bool mid_request() const override { return call_ && !call_->reader.done(); }
  std::string refusal(Refusal refusal) const override;

 private:
  enum class Step : uint8_t { wait, discard, read_head, read_body, advance, finish };

  Step next_step() const;
  // Returns false if it needs more input.
  bool take(Step step, std::string_view& input);
  bool read_head(std::string_view& input);
  void begin();
  void require_token(const Head& head);
  bool read_body(std::string_view& input);
  void limit_body(uint64_t bytes) const;
  void finish();

  Connection& connection_;
  std::unique_ptr<Backend> backend_;
  std::optional<Call> call_;
  const Route* route_ = nullptr;
  std::unique_ptr<Exchange> exchange_;
  uint64_t body_bytes_ = 0;
  bool admitted_ = false;
  bool has_begun_ = false;
  bool winding_down_ = false;
  bool came_too_late_ = false;
  bool ended_ = false;
};

}  // namespace gyre::http
