// One port carries every protocol. This tells them apart by a caller's first line, which may have
// come through TLS. With credentials, a caller in plain text is refused in its own protocol.
#pragma once

#include "node/doors/conversation.h"
#include "node/doors/gate.h"
#include "node/server/links.h"

namespace gyre {

class Greeter final : public Conversation {
 public:
  Greeter(Connection& connection, Gate& gate, Links& links)
      : connection_(connection), gate_(gate), links_(links) {}

  size_t hear(std::string_view input) override;
  std::string refusal(Refusal refusal) const override;
  void wind_down() override { stopping_ = true; }

 private:
  bool lacks_tls() const { return gate_.locked() && connection_.trust() == Trust::plain; }
  void greet_binary(char first);
  void greet_http();
  void greet_redis();
  void greet_native(std::string_view line);
  void refuse_native(std::string_view verdict, std::string_view why);
  void refuse(std::string_view last_words);

  Connection& connection_;
  Gate& gate_;
  Links& links_;
  bool stopping_ = false;
};

}  // namespace gyre
