#include "node/server/greeter.h"

#include <utility>

#include "node/doors/native.h"
#include "node/doors/redis/resp.h"
#include "node/doors/session.h"
#include "wire/framing.h"

namespace gyre {
namespace {

constexpr char kTlsHandshake = 0x16;
constexpr std::string_view kNoHttp =
    "HTTP/1.1 501 Not Implemented\r\nContent-Type: text/plain\r\nConnection: close\r\n\r\n"
    "This is a Gyre peer. Use the gyre program or a Redis client.\n";

}  // namespace

size_t Greeter::hear(std::string_view input) {
  const size_t newline = input.substr(0, kMaxLineBytes).find('\n');
  if (input.starts_with(kTlsHandshake)) {
    refuse("");
  } else if (newline == std::string_view::npos) {
    if (input.size() >= kMaxLineBytes) refuse("-ERR Protocol error: too long a line\r\n");
  } else if (input.starts_with(kProtocolName)) {
    greet_native(input.substr(0, newline + 1));
    return newline + 1;
  } else if (looks_like_http(input.substr(0, newline))) {
    refuse(kNoHttp);
  } else {
    connection_.converse(std::make_unique<Session>(connection_, peer_, std::make_unique<RespDialect>()));
  }
  return 0;
}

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
