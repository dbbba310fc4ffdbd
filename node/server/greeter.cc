#include "node/server/greeter.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include <fmt/core.h>

#include "node/doors/http/door.h"
#include "node/doors/http/peer_backend.h"
#include "node/doors/native.h"
#include "node/doors/redis/resp.h"
#include "node/doors/session.h"
#include "wire/framing.h"

namespace gyre {
namespace {

// TLS begins so, and so does all else that a web page can have a browser send, other than HTTP.
bool begins_in_binary(std::string_view input) {
  return !input.empty() && std::iscntrl(static_cast<unsigned char>(input.front())) != 0 &&
         std::isspace(static_cast<unsigned char>(input.front())) == 0;
}

// Of a line that is too long for any protocol, so that the refusal is in the right one.
bool begins_like_http(std::string_view line) {
  return line.substr(std::min(line.find(' '), line.size())).starts_with(" /");
}

}  // namespace

size_t Greeter::hear(std::string_view input) {
  const size_t newline = input.substr(0, kMaxLineBytes).find('\n');
  const bool whole = newline != std::string_view::npos;
  if (begins_in_binary(input)) {
    refuse("");
  } else if (!whole && input.size() < kMaxLineBytes) {
    return 0;
  } else if (whole ? looks_like_http(input.substr(0, newline)) : begins_like_http(input)) {
    connection_.converse(
        std::make_unique<http::Door>(connection_, std::make_unique<http::PeerBackend>(peer_)));
  } else if (!whole) {
    refuse("-ERR Protocol error: too long a line\r\n");
  } else if (input.starts_with(kProtocolName)) {
    greet_native(input.substr(0, newline + 1));
    return newline + 1;
  } else {
    connection_.converse(std::make_unique<Session>(connection_, peer_, std::make_unique<RespDialect>()));
  }
  return 0;
}

std::string Greeter::refusal(Refusal refusal) const { return fmt::format("-ERR {}\r\n", explain(refusal)); }

void Greeter::greet_native(std::string_view line) {
  std::unique_ptr<Conversation> next;
  if (line == kClientGreeting) {
    next = std::make_unique<Session>(connection_, peer_, std::make_unique<NativeDialect>());
  } else if (line.starts_with(kPeerGreeting)) {
    next =
        links_.answer(connection_, line.substr(kPeerGreeting.size(), line.size() - kPeerGreeting.size() - 1));
  }
  if (!next)
    return refuse("GYRE/1 refused: Gyre " GYRE_VERSION " knows only the greetings of protocol version 1\n");
  connection_.output() += kWelcome;
  connection_.converse(std::move(next));
}

void Greeter::refuse(std::string_view last_words) {
  connection_.output() += last_words;
  connection_.hang_up();
}

}  // namespace gyre
