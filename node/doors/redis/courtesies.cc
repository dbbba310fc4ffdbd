#include "node/doors/redis/courtesies.h"

#include <algorithm>
#include <array>
#include <set>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "base/assert.h"
#include "node/atomic/effects.h"
#include "node/doors/redis/glob.h"
#include "node/doors/redis/reader.h"

// Clients choose their commands by this.
#define GYRE_REDIS_VERSION "7.0.0"

namespace gyre::redis {
namespace {

using Pair = std::pair<std::string_view, std::string_view>;

constexpr size_t kMaxClientNameBytes = 1024;
constexpr size_t kMaxNamesAsked = 256;
constexpr size_t kMaxConfigPatterns = 32;
constexpr std::string_view kNoPassword = "AUTH called without any password configured: connect without one";

void refuse_subcommand(std::string_view word, std::string_view instead, Writer to) {
  to.error(
      fmt::format("unknown subcommand or wrong number of arguments for '{}': {}", excerpt(word), instead));
}

Objection fault_in_name(std::string_view name) {
  if (name.size() > kMaxClientNameBytes)
    return fmt::format("a client's name has at most {} bytes", kMaxClientNameBytes);
  if (std::ranges::all_of(name, [](char c) { return c >= '!' && c <= '~'; })) return {};
  return "Client names cannot contain spaces, newlines or special characters.";
}

// The password is a token, and any user's name will do. Returns false if it has answered with an error.
bool authenticate(Pass* pass, std::optional<std::string_view> token, Writer to) {
  if (pass == nullptr) {
    if (token) to.error(kNoPassword);
    return !token;
  }
  const std::optional<Denial> denial = token ? pass->exchange(*token) : pass->denial();
  if (denial) deny(*denial, to);
  return !denial;
}

void auth(Arguments arguments, Pass* pass, Writer to) {
  if (arguments.size() > 2) return to.error("syntax error");
  if (authenticate(pass, arguments.back(), to)) to.ok();
}

void hello(Arguments arguments, const Dialect::Setting& setting, Caller& caller, Writer to) {
  Caller wanted = caller;
  std::optional<std::string_view> token;
  if (!arguments.empty()) {
    const std::optional<int64_t> version = parse_integer(arguments[0]);
    if (!version) return to.error("Protocol version is not an integer or out of range");
    if (*version != 2 && *version != 3) return to.error("unsupported protocol version", "NOPROTO");
    wanted.protocol = static_cast<Protocol>(*version);
    for (Arguments options = arguments.subspan(1); !options.empty(); options = options.subspan(2)) {
      if (is(options[0], "auth") && options.size() >= 3) {
        token = options[2];
        options = options.subspan(1);
        continue;
      }
      if (!is(options[0], "setname") || options.size() < 2)
        return to.error(fmt::format("Syntax error in HELLO option '{}'", excerpt(options[0])));
      if (const Objection fault = fault_in_name(options[1])) return to.error(*fault);
      wanted.name = options[1];
    }
  }
  if (!authenticate(setting.pass, token, to)) return;
  caller = std::move(wanted);
  to.protocol = caller.protocol;
  to.map(7);
  for (const char* word : {"server", "gyre", "version", GYRE_REDIS_VERSION, "proto"}) to.bulk(word);
  to.integer(static_cast<int64_t>(caller.protocol));
  to.bulk("id");
  to.integer(static_cast<int64_t>(setting.connection));
  for (const char* word : {"mode", "standalone", "role", "master", "modules"}) to.bulk(word);
  to.array(0);
}

void client(Arguments arguments, uint64_t id, Caller& caller, Writer to) {
  static constexpr auto kWordCounts = std::to_array<std::pair<std::string_view, size_t>>({{"id", 1},
                                                                                          {"getname", 1},
                                                                                          {"info", 1},
                                                                                          {"setname", 2},
                                                                                          {"setinfo", 3},
                                                                                          {"no-evict", 2},
                                                                                          {"no-touch", 2}});
  const auto known =
      std::ranges::find_if(kWordCounts, [&](const auto& each) { return is(arguments[0], each.first); });
  if (known == kWordCounts.end())
    return refuse_subcommand(arguments[0], "use CLIENT ID, INFO, GETNAME, SETNAME or SETINFO", to);
  const auto [name, words] = *known;
  if (arguments.size() != words) return to.error(wrong_count(fmt::format("client|{}", name)));

  if (name == "id") return to.integer(static_cast<int64_t>(id));
  if (name == "getname") return caller.name.empty() ? to.null() : to.bulk(caller.name);
  if (name == "info")
    return to.prose(
        fmt::format("id={} name={} db=0 resp={}\n", id, caller.name, static_cast<int>(caller.protocol)));
  if (name == "setname") {
    if (const Objection fault = fault_in_name(arguments[1])) return to.error(*fault);
    caller.name = arguments[1];
  }
  to.ok();  // The rest have nothing to change.
}

void info(Arguments sections, Writer to) {
  static constexpr auto kSections = std::to_array<Pair>({
      {"server", "# Server\r\nredis_version:" GYRE_REDIS_VERSION
                 "\r\nredis_mode:standalone\r\ngyre_version:" GYRE_VERSION "\r\n"},
      {"memory", "# Memory\r\nmaxmemory:0\r\nmaxmemory_policy:noeviction\r\n"},
      {"persistence", "# Persistence\r\nloading:0\r\n"},
      {"replication", "# Replication\r\nrole:master\r\n"},
      {"cluster", "# Cluster\r\ncluster_enabled:0\r\n"},
  });
  std::string text;
  for (const Pair& section : kSections) {
    const auto covers = [&](std::string_view word) {
      return is(word, section.first) || is(word, "default") || is(word, "all") || is(word, "everything");
    };
    if (sections.empty() || std::ranges::any_of(sections, covers))
      text.append(text.empty() ? "" : "\r\n").append(section.second);
  }
  to.prose(text);
}

void config(Arguments arguments, Writer to) {
  // How a Redis would be set up to behave as Gyre does.
  static constexpr auto kParameters = std::to_array<Pair>({{"appendfsync", "always"},
                                                           {"appendonly", "yes"},
                                                           {"databases", "1"},
                                                           {"maxmemory", "0"},
                                                           {"maxmemory-policy", "noeviction"},
                                                           {"notify-keyspace-events", ""},
                                                           {"save", ""}});
  if (!is(arguments[0], "get") || arguments.size() < 2)
    return refuse_subcommand(arguments[0], "use CONFIG GET, or `gyre settings` to change the cluster's", to);
  if (arguments.size() - 1 > kMaxConfigPatterns)
    return to.error(fmt::format("CONFIG GET takes at most {} patterns", kMaxConfigPatterns));
  std::set<Pair> found;
  for (const std::string& word : arguments.subspan(1)) {
    if (word.size() > kMaxPatternBytes) continue;
    const Pattern pattern(word);
    for (const Pair& parameter : kParameters) {
      if (is(word, parameter.first) || pattern.matches(parameter.first)) found.insert(parameter);
    }
  }
  to.map(found.size());
  for (const auto& [name, value] : found) {
    to.bulk(name);
    to.bulk(value);
  }
}

void describe(const Command& command, Writer to) {
  const bool many = command.kind == Command::Kind::many_keys;
  const int first_key = command.names_keys() ? 1 : 0;
  to.array(10);
  to.bulk(command.name);
  to.integer(command.arity);
  to.set(command.names_keys() ? 1 : 0);
  if (command.names_keys()) to.status(command.writes() ? "write" : "readonly");
  to.integer(first_key);
  to.integer(many ? -1 : first_key);
  to.integer(many ? static_cast<int64_t>(command.stride()) : first_key);
  for (int rest = 0; rest < 4; ++rest) to.set(0);  // Categories, tips, key specifications and subcommands.
}

void commands(Arguments arguments, Writer to) {
  const std::span<const Command> all = all_commands();
  const auto asks = [&](std::string_view name) { return arguments.size() == 1 && is(arguments[0], name); };
  if (arguments.empty() || asks("info") || asks("list")) {
    to.array(all.size());
    for (const Command& command : all) asks("list") ? to.bulk(command.name) : describe(command, to);
  } else if (is(arguments[0], "info") && arguments.size() <= kMaxNamesAsked) {
    to.array(arguments.size() - 1);
    for (const std::string& name : arguments.subspan(1)) {
      const Command* command = find_command(name);
      command != nullptr ? describe(*command, to) : to.null();
    }
  } else if (asks("count")) {
    to.integer(static_cast<int64_t>(all.size()));
  } else if (is(arguments[0], "docs")) {
    to.map(0);
  } else {
    refuse_subcommand(arguments[0], "use COMMAND COUNT, LIST or INFO", to);
  }
}

void select_database(std::string_view word, Writer to) {
  const std::optional<int64_t> index = parse_integer(word);
  if (!index) return to.error(kNoInteger);
  *index == 0
      ? to.ok()
      : to.error("DB index is out of range: Gyre has only database 0. Use a prefix on the keys instead");
}

void tell_time(WallTime now, Writer to) {
  to.array(2);
  to.bulk(std::to_string(now.time_since_epoch() / 1s));
  to.bulk(std::to_string((now.time_since_epoch() % 1s).count()));
}

void answer(std::string_view name, Arguments arguments, const Dialect::Setting& setting, Caller& caller,
            Writer to) {
  if (name == "ping" && arguments.empty()) return to.status("PONG");
  if (name == "ping" || name == "echo")
    return arguments.size() == 1 ? to.bulk(arguments[0]) : to.error(wrong_count(name));
  if (name == "hello") return hello(arguments, setting, caller, to);
  if (name == "client") return client(arguments, setting.connection, caller, to);
  if (name == "info") return info(arguments, to);
  if (name == "config") return config(arguments, to);
  if (name == "command") return commands(arguments, to);
  if (name == "select") return select_database(arguments[0], to);
  if (name == "time") return tell_time(setting.now(), to);
  if (name == "auth") return auth(arguments, setting.pass, to);
  if (name == "quit") return to.ok();
  GYRE_ASSERT(name == "reset");
  caller = {};
  if (setting.pass != nullptr) setting.pass->present("");
  to.status("RESET");
}

}  // namespace

bool needs_no_token(const Command& command) {
  return command.name == "auth" || command.name == "hello" || command.name == "quit" ||
         command.name == "reset";
}

void deny(const Denial& denial, Writer to) {
  if (denial.kind == Denial::Kind::too_early) return to.error(denial.why, "TRYAGAIN");
  to.error(denial.why + ". Give a token as the password, with AUTH", "NOAUTH");
}

std::string courtesy(const Command& command, Arguments arguments, const Dialect::Setting& setting,
                     Caller& caller) {
  std::string reply;
  answer(command.name, arguments, setting, caller, {reply, caller.protocol});
  return reply;
}

}  // namespace gyre::redis
