#include <algorithm>
#include <optional>

#include <fmt/format.h>

#include "base/text.h"
#include "bench/load/ways.h"

namespace gyre::test::load {
namespace {

void append_length(std::string& out, char type, size_t length) {
  const fmt::format_int digits(length);
  out.append(1, type).append(digits.data(), digits.size()).append("\r\n");
}

size_t ask_redis(Run& run, const Round& round, std::string& out) {
  for (const Step& step : round.steps) {
    spell_for_redis(run, step, [&out](std::span<const std::string_view> words) {
      append_length(out, '*', words.size());
      for (const std::string_view word : words) {
        append_length(out, '$', word.size());
        out.append(word).append("\r\n");
      }
    });
  }
  if (!run.order.waits || std::ranges::none_of(round.steps, writes, &Step::verb)) return round.steps.size();
  out += "*3\r\n$4\r\nWAIT\r\n$1\r\n1\r\n$1\r\n0\r\n";
  return round.steps.size() + 1;
}

// A bulk string's bytes, or what follows the type in another line. Any other type, and a null, fail the run.
std::optional<std::string_view> take_item(std::string_view& input, char type) {
  const size_t end = input.find('\n');
  if (end == input.npos) return std::nullopt;
  std::string_view item = input.substr(1, end - 2);
  if (input[0] != type || item.starts_with('-')) FAIL("the reply is ", printable(input.substr(0, end - 1)));
  size_t size = end + 1;
  if (type == '$') {
    const size_t length = leading_number(item);
    item = input.substr(size, length);
    size += length + 2;
  }
  if (size > input.size()) return std::nullopt;
  input.remove_prefix(size);
  return item;
}

bool take_keys(Run& run, std::string_view& input) {
  std::string_view rest = input;
  const auto cursor = take_item(rest, '*') ? take_item(rest, '$') : std::nullopt;
  const auto count = cursor ? take_item(rest, '*') : std::nullopt;
  if (!count) return false;
  std::vector<std::string_view> keys(leading_number(*count));
  for (std::string_view& key : keys) {
    const auto item = take_item(rest, '$');
    if (!item) return false;
    key = *item;
  }
  run.check_keys(keys, *cursor == "0" ? "" : *cursor);
  input = rest;
  return true;
}

// A sum, a deleted key and a replica that has the write all give a number above zero.
bool take_positive(std::string_view& input) {
  const auto number = take_item(input, ':');
  if (number && leading_number(*number) == 0) FAIL("the reply is 0");
  return number.has_value();
}

bool take_redis(Run& run, const Round& round, size_t number, std::string_view& input) {
  if (number == round.steps.size()) return take_positive(input);
  const Step& step = round.steps[number];
  if (stores(step.verb)) return take_item(input, '+').has_value();
  if (writes(step.verb)) return take_positive(input);
  if (step.verb == Verb::walk) return take_keys(run, input);
  const auto value = take_item(input, '$');
  if (value) run.check_values(step, {&*value, 1}, Quotes::bare);
  return value.has_value();
}

}  // namespace

void spell_for_redis(Run& run, const Step& step,
                     const std::function<void(std::span<const std::string_view>)>& use) {
  const auto say = [&](std::initializer_list<std::string_view> words) { use(words); };
  const std::string key = run.key(step);
  switch (step.verb) {
    case Verb::get:
      return say({"GET", key});
    case Verb::put:
      return say({"SET", key, run.data.value(step.record)});
    case Verb::put_expiring:
      return say({"SET", key, run.data.value(step.record), "EX", "3600"});
    case Verb::put_if_absent:
      return say({"SET", key, run.data.value(step.record), "NX"});
    case Verb::increment:
      return say({"INCR", key});
    case Verb::erase:
      return say({"DEL", key});
    case Verb::walk:
      return say(
          {"SCAN", run.cursor().empty() ? "0" : run.cursor(), "COUNT", std::to_string(run.order.page)});
    default:
      FAIL("the Redis protocol has no such command");
  }
}

void through_redis(Run& run) { over_sockets(run, {ask_redis, take_redis}); }

}  // namespace gyre::test::load
