// The table of the commands that Gyre has. Whatever a command does to a key is one Step of an Update.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "node/doors/redis/results.h"

namespace gyre::redis {

// The words that follow a command's name, or its key.
using Arguments = std::span<std::string>;
// What is wrong with them, as the text of an error.
using Objection = std::optional<std::string>;

// What a command does to one key, and what it then says.
struct Operation {
  Step step;
  Form form{};
};

struct Command {
  enum class Kind : uint8_t {
    one_key,
    many_keys,    // The same operation on each, with no atomicity between them.
    key_space,    // See walk.h.
    remark,       // See courtesies.h.
    setting,      // Likewise, but it changes the connection.
    transaction,  // See transaction.h.
  };

  std::string_view name;
  int arity = 0;  // As Redis gives it: the number of words, or minus the least number.
  Kind kind{};

  // The rest is for commands that name keys.
  Step::Verb verb{};
  Form form{};
  // Fills in the rest of the operation, if there is more. It may move from the arguments.
  Objection (*refine)(const Command&, Arguments, Operation&) = nullptr;

  bool names_keys() const { return kind == Kind::one_key || kind == Kind::many_keys; }
  bool writes() const { return verb != Step::Verb::look; }
  bool takes(size_t words) const;
  // Of a command with many keys: how many words there are for each.
  size_t stride() const { return verb == Step::Verb::set ? 2 : 1; }
  Objection translate(Arguments after_key, Operation& operation) const;
};

std::span<const Command> all_commands();
const Command* find_command(std::string_view name);
// For any other name: an error that says what to use instead.
std::string unknown_command(std::string_view name);

// A plain read or write if that is enough, since those need no Paxos, and otherwise an Update.
Action action_for(std::string&& key, Step&& step);
// What the step of such a request did, or nothing if the request failed. It takes the reply's value.
std::optional<StepResult> take_result(Reply& reply);

}  // namespace gyre::redis
