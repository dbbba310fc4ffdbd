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
#include "security/channel.h"
#include "wire/framing.h"

namespace gyre {
namespace {

constexpr std::string_view kOnlyTls = "this peer has credentials, and speaks only TLS";
constexpr std::string_view kStopping = "this peer is stopping. Try another";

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
    greet_binary(input.front());
  } else if (!whole && input.size() < kMaxLineBytes) {
    return 0;
  } else if (whole ? looks_like_http(input.substr(0, newline)) : begins_like_http(input)) {
    greet_http();
  } else if (!whole) {
    refuse("-ERR Protocol error: too long a line\r\n");
  } else if (input.starts_with(kProtocolName)) {
    greet_native(input.substr(0, newline));
    return newline + 1;
  } else {
    greet_redis();
  }
  return 0;
}

std::string Greeter::refusal(Refusal refusal) const { return fmt::format("-ERR {}\r\n", explain(refusal)); }

// Any text makes a TLS client fail with an error that it can name, where silence would not.
void Greeter::greet_binary(char first) {
  if (first != kTlsHandshake || gate_.locked()) return refuse("");
  constexpr std::string_view kWhy = "TLS was asked for, and this peer has no credentials";
  links_.complain(Source::connection, connection_.caller(), kWhy);
  refuse_native("denied", kWhy);
}

void Greeter::greet_http() {
  if (lacks_tls()) return refuse(http::last_response({403, fmt::format("{}. Use https://", kOnlyTls)}));
  connection_.converse(std::make_unique<http::Door>(connection_, std::make_unique<http::PeerBackend>(gate_)));
}

void Greeter::greet_redis() {
  if (lacks_tls()) return refuse(fmt::format("-NOAUTH {}. Connect with --tls, or rediss://\r\n", kOnlyTls));
  if (stopping_) return refuse(fmt::format("-TRYAGAIN {}\r\n", kStopping));
  connection_.converse(std::make_unique<Session>(connection_, gate_, std::make_unique<RespDialect>()));
}

// A client's line may have a token in it, and so is never quoted.
void Greeter::greet_native(std::string_view line) {
  const std::optional<Greeting> greeting = parse_greeting(line);
  if (!greeting) return refuse_native("refused", "the greeting is malformed");
  const std::string_view kind = greeting->words.substr(0, greeting->words.find(' '));
  const std::string_view rest = greeting->words.substr(std::min(kind.size() + 1, greeting->words.size()));
  const auto turn_away = [&](std::string_view verdict, const std::string& why) {
    links_.complain(Source::connection, connection_.caller(), fmt::format("{}: {}", verdict, why));
    refuse_native(verdict, why);
  };

  if (lacks_tls() && kind == "peer")
    return turn_away("denied",
                     "the caller has no credentials, and this cluster needs them. Give it --credentials");
  if (lacks_tls()) return refuse_native("denied", fmt::format("{}. Give --ca and --token-file", kOnlyTls));
  if (kind == "peer" && connection_.trust() == Trust::encrypted)
    return turn_away("denied", "only the cluster's credentials make a peer, and the caller has shown none");
  const std::optional<uint32_t> version = newest_in_common(greeting->versions, links_.versions());
  if (!version) {
    return turn_away(
        "refused",
        fmt::format("there is no protocol version in common: the caller has {}, and the peer that it "
                    "called has {} (Gyre " GYRE_VERSION "). Upgrade the older",
                    spell_versions(greeting->versions), spell_versions(links_.versions())));
  }
  std::unique_ptr<Conversation> next;
  if (kind == "client") {
    if (stopping_) return refuse_native("refused", kStopping);
    next = std::make_unique<Session>(connection_, gate_, std::make_unique<NativeDialect>(), rest);
  } else if (kind == "peer") {
    next = links_.answer(connection_, rest);
  }
  if (!next) return refuse_native("refused", "the greeting is malformed");
  connection_.output() += greeting_line("ok", {*version, *version});
  connection_.converse(std::move(next));
}

void Greeter::refuse_native(std::string_view verdict, std::string_view why) {
  refuse(greeting_line(fmt::format("{}: {}", verdict, why), links_.versions()));
}

void Greeter::refuse(std::string_view last_words) {
  connection_.output() += last_words;
  connection_.hang_up();
}

}  // namespace gyre
