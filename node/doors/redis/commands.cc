#include "node/doors/redis/commands.h"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include <fmt/format.h>

#include "node/atomic/effects.h"
#include "node/doors/redis/reader.h"
#include "wire/faults.h"

namespace gyre::redis {
namespace {

using Verb = Step::Verb;

// The ways to give an expiry.
struct Timing {
  std::string_view option;
  Duration unit;
  bool since_1970;
};
constexpr Timing kEx{"ex", 1s, false};
constexpr Timing kPx{"px", 1ms, false};
constexpr Timing kExAt{"exat", 1s, true};
constexpr Timing kPxAt{"pxat", 1ms, true};

// Only the EXPIRE family takes an amount that is not positive, which deletes the key.
Objection time_step(const Command& command, const Timing& timing, std::string_view word, Step& step) {
  const std::optional<int64_t> amount = parse_integer(word);
  if (!amount) return std::string(kNoInteger);
  const auto invalid = [&](std::string_view why) {
    return fmt::format("invalid expire time in '{}' command{}", command.name, why);
  };
  if (*amount > (timing.since_1970 ? kLastExpiry.time_since_epoch() : kMaxTtl) / timing.unit)
    return invalid(timing.since_1970 ? ": the last is in the year 9999" : ": the longest is 100 years");
  if (*amount <= 0) {
    const bool may_delete = command.verb == Verb::expire && command.form == Form::applied;
    if (!may_delete || *amount < std::numeric_limits<int64_t>::min() / (timing.unit / 1ms))
      return invalid("");
    step.expires = WallTime();
  } else if (timing.since_1970) {
    step.expires = WallTime(*amount * timing.unit);
  } else {
    step.ttl = *amount * timing.unit;
  }
  return {};
}

// Those of SET and GETEX. One may be repeated, but not contradicted.
Objection read_options(const Command& command, Arguments options, Operation& operation) {
  static constexpr std::array kTimings{kEx, kPx, kExAt, kPxAt};
  Step& step = operation.step;
  const bool sets = command.verb == Verb::set;
  const Timing* timing = nullptr;
  std::string_view amount;
  bool untimed = false;
  for (auto word = options.begin(); word != options.end(); ++word) {
    const auto named =
        std::ranges::find_if(kTimings, [&](const Timing& each) { return is(*word, each.option); });
    if (named != kTimings.end() && word + 1 != options.end() && !untimed &&
        (timing == nullptr || timing == &*named)) {
      timing = &*named;
      amount = *++word;
    } else if (is(*word, sets ? "keepttl" : "persist") && timing == nullptr) {
      untimed = true;
    } else if (sets && is(*word, "nx") && step.guards != Step::present) {
      step.guards = Step::absent;
    } else if (sets && is(*word, "xx") && step.guards != Step::absent) {
      step.guards = Step::present;
    } else if (sets && is(*word, "get")) {
      operation.form = Form::value;
    } else {
      return std::string(kSyntaxError);
    }
  }
  if (timing != nullptr) return time_step(command, *timing, amount, step);
  step.keep_expiry = sets && untimed;
  if (untimed && !sets) step.expires = kNeverExpires;
  return {};
}

Objection with_value(const Command&, Arguments arguments, Operation& operation) {
  operation.step.operand = std::move(arguments.back());
  return {};
}

Objection set(const Command& command, Arguments arguments, Operation& operation) {
  operation.step.operand = std::move(arguments[0]);
  return read_options(command, arguments.subspan(1), operation);
}

Objection set_if_absent(const Command& command, Arguments arguments, Operation& operation) {
  operation.step.guards = Step::absent;
  return with_value(command, arguments, operation);
}

template <const Timing& timing>
Objection set_for(const Command& command, Arguments arguments, Operation& operation) {
  with_value(command, arguments, operation);
  return time_step(command, timing, arguments[0], operation.step);
}

Objection get_and_expire(const Command& command, Arguments arguments, Operation& operation) {
  if (arguments.empty()) operation.step.verb = Verb::look;
  return read_options(command, arguments, operation);
}

template <int sign>
Objection count_by(const Command&, Arguments arguments, Operation& operation) {
  const std::optional<int64_t> amount = arguments.empty() ? 1 : parse_integer(arguments[0]);
  if (!amount) return std::string(kNoInteger);
  if (sign < 0 && *amount == std::numeric_limits<int64_t>::min()) return "decrement would overflow";
  operation.step.operand = std::to_string(sign * *amount);
  return {};
}

template <const Timing& timing>
Objection expire_in(const Command& command, Arguments arguments, Operation& operation) {
  static constexpr std::array<std::pair<std::string_view, uint8_t>, 4> kGuards{
      {{"nx", Step::lasting}, {"xx", Step::expiring}, {"gt", Step::later}, {"lt", Step::sooner}}};
  uint8_t& guards = operation.step.guards;
  for (const std::string& word : arguments.subspan(1)) {
    const auto named = std::ranges::find_if(kGuards, [&](const auto& each) { return is(word, each.first); });
    if (named == kGuards.end()) return "Unsupported option " + excerpt(word);
    guards |= named->second;
  }
  if ((guards & Step::lasting) != 0 && guards != Step::lasting)
    return "NX and XX, GT or LT options at the same time are not compatible";
  if ((guards & Step::later) != 0 && (guards & Step::sooner) != 0)
    return "GT and LT options at the same time are not compatible";
  return time_step(command, timing, arguments[0], operation.step);
}

Objection persist(const Command&, Arguments, Operation& operation) {
  operation.step.guards = Step::expiring;
  operation.step.expires = kNeverExpires;
  return {};
}

using enum Command::Kind;

// It is searched from the top.
constexpr auto kCommands = std::to_array<Command>({
    {"get", 2, one_key, Verb::look, Form::value},
    {"set", -3, one_key, Verb::set, Form::ok, set},
    {"setex", 4, one_key, Verb::set, Form::ok, set_for<kEx>},
    {"psetex", 4, one_key, Verb::set, Form::ok, set_for<kPx>},
    {"setnx", 3, one_key, Verb::set, Form::applied, set_if_absent},
    {"getset", 3, one_key, Verb::set, Form::value, with_value},
    {"getdel", 2, one_key, Verb::erase, Form::value},
    {"getex", -2, one_key, Verb::expire, Form::value, get_and_expire},
    {"append", 3, one_key, Verb::append, Form::length, with_value},
    {"strlen", 2, one_key, Verb::look, Form::length},
    {"type", 2, one_key, Verb::look, Form::type},

    {"mget", -2, many_keys, Verb::look, Form::value},
    {"mset", -3, many_keys, Verb::set, Form::ok, with_value},
    {"exists", -2, many_keys, Verb::look, Form::existed},
    {"del", -2, many_keys, Verb::erase, Form::existed},
    {"unlink", -2, many_keys, Verb::erase, Form::existed},

    {"incr", 2, one_key, Verb::add, Form::integer_sum, count_by<1>},
    {"decr", 2, one_key, Verb::add, Form::integer_sum, count_by<-1>},
    {"incrby", 3, one_key, Verb::add, Form::integer_sum, count_by<1>},
    {"decrby", 3, one_key, Verb::add, Form::integer_sum, count_by<-1>},
    {"incrbyfloat", 3, one_key, Verb::add_fraction, Form::fraction_sum, with_value},

    {"expire", -3, one_key, Verb::expire, Form::applied, expire_in<kEx>},
    {"pexpire", -3, one_key, Verb::expire, Form::applied, expire_in<kPx>},
    {"expireat", -3, one_key, Verb::expire, Form::applied, expire_in<kExAt>},
    {"pexpireat", -3, one_key, Verb::expire, Form::applied, expire_in<kPxAt>},
    {"persist", 2, one_key, Verb::expire, Form::applied, persist},
    {"ttl", 2, one_key, Verb::look, Form::seconds_left},
    {"pttl", 2, one_key, Verb::look, Form::milliseconds_left},
    {"expiretime", 2, one_key, Verb::look, Form::second_of_expiry},
    {"pexpiretime", 2, one_key, Verb::look, Form::millisecond_of_expiry},

    {"scan", -2, key_space},
    {"keys", 2, key_space},
    {"dbsize", 1, key_space},

    {"multi", 1, transaction},
    {"exec", 1, transaction},
    {"discard", 1, transaction},
    {"watch", -2, transaction},
    {"unwatch", 1, transaction},

    {"ping", -1, remark},
    {"echo", 2, remark},
    {"select", 2, remark},
    {"time", 1, remark},
    {"info", -1, remark},
    {"config", -2, remark},
    {"command", -1, remark},
    {"auth", -2, setting},
    {"hello", -1, setting},
    {"client", -2, setting},
    {"reset", 1, setting},
    {"quit", -1, setting},
});

struct Advice {
  std::string_view commands;  // The starts of their names.
  std::string_view instead;
};

constexpr auto kAdvice = std::to_array<Advice>({
    {"msetnx rename copy move", "nothing is atomic across keys. Use SET with NX, GET and DEL on each key"},
    {"flush", "use SCAN and DEL to delete every key"},
    {"eval script fcall function",
     "Gyre runs no scripts. Use SET with NX or GET, INCR, or MULTI and EXEC on one key"},
    {"pub sub psub ssub spub unsub punsub",
     "Gyre has no channels. Use a message broker, or poll a key with GET"},
    {"cluster readonly readwrite sentinel",
     "every peer serves every key, so connect as to a single server. Use `gyre status` to see the peers"},
    {"getrange setrange getbit setbit bit", "values are read and written whole. Use GET, SET and APPEND"},
    {"h json.", "Gyre has only strings. Use SET with a JSON document, whose fields `gyre query` can search"},
    {"lp rp bl br li lle lm lr ls lt sa sc sd si sme smi smo spo sr ss su z bz x geo pf",
     "Gyre has only strings. For a collection use one key for each member, or a table with a sort key"},
});

}  // namespace

bool Command::takes(size_t words) const {
  return arity > 0 ? std::cmp_equal(words, arity) : std::cmp_greater_equal(words, -arity);
}

Objection Command::translate(Arguments after_key, Operation& operation) const {
  operation.step.verb = verb;
  operation.form = form;
  Objection objection = refine != nullptr ? refine(*this, after_key, operation) : std::nullopt;
  operation.step.fetch = operation.form == Form::value;
  return objection;
}

std::span<const Command> all_commands() { return kCommands; }

const Command* find_command(std::string_view name) {
  const auto found =
      std::ranges::find_if(kCommands, [&](const Command& each) { return is(name, each.name); });
  return found == kCommands.end() ? nullptr : &*found;
}

std::string unknown_command(std::string_view name) {
  const auto advice = std::ranges::find_if(kAdvice, [&](const Advice& each) {
    for (std::string_view rest = each.commands; !rest.empty();) {
      const std::string_view start = rest.substr(0, rest.find(' '));
      if (is(name.substr(0, start.size()), start)) return true;
      rest.remove_prefix(std::min(start.size() + 1, rest.size()));
    }
    return false;
  });
  return fmt::format(
      "unknown command '{}': {}", excerpt(name),
      advice != kAdvice.end()
          ? advice->instead
          : "Gyre has Redis's commands for strings, counters and expiry. Use COMMAND LIST to see "
            "them, and the gyre program for anything else");
}

Action action_for(std::string&& key, Step&& step) {
  if (step.verb == Verb::look) return Get{std::move(key)};
  if (step.verb == Verb::set && step.guards == 0 && !step.fetch && !step.keep_expiry)
    return Put{
        .key = std::move(key), .value = std::move(step.operand), .ttl = step.ttl, .expires = step.expires};
  Update update{std::move(key)};
  update.steps.push_back(std::move(step));
  return update;
}

std::optional<StepResult> take_result(Reply& reply) {
  if (reply.outcome == Outcome::not_found) return StepResult();
  if (reply.outcome != Outcome::done) return std::nullopt;
  if (Updated* updated = std::get_if<Updated>(&reply.result)) return std::move(updated->results.at(0));
  Entry& entry = std::get<Entry>(reply.result);
  const size_t bytes = entry.value.size();
  return StepResult{
      .existed = true, .value = std::move(entry.value), .expires = entry.expires, .bytes = bytes};
}

}  // namespace gyre::redis
