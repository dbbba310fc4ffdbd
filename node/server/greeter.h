// One port carries every protocol. This tells them apart by a caller's first line.
#pragma once

#include "node/doors/conversation.h"
#include "node/peer.h"
#include "node/server/links.h"

namespace gyre {

class Greeter final : public Conversation {
 public:
  Greeter(Connection& connection, Peer& peer, Links& links)
      : connection_(connection), peer_(peer), links_(links) {}

  size_t hear(std::string_view input) override;
  std::string refusal(Refusal refusal) const override;

 private:
  void greet_native(std::string_view line);
  void refuse(std::string_view last_words);

  Connection& connection_;
  Peer& peer_;
  Links& links_;
};

}  // namespace gyre
