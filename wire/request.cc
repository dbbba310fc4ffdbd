#include "wire/request.h"

#include <algorithm>
#include <cctype>

#include "base/overloaded.h"
#include "base/text.h"

namespace gyre {
namespace {

using Fault = std::optional<std::string>;

constexpr size_t kMaxContextBytes = 512 * kKiB;

Fault fault_in_name(std::string_view table) {
  const auto fits = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-' || c == '.'; };
  if (!table.empty() && table.size() <= kMaxTableNameBytes && std::ranges::all_of(table, fits)) return {};
  return fmt::format("'{}' cannot be a table's name, which is 1 to {} of A-Z, a-z, 0-9, '_', '-' and '.'",
                     printable(table.substr(0, kMaxTableNameBytes)), kMaxTableNameBytes);
}

Fault fault_in(const auto& action) {
  if constexpr (requires { action.key; }) {
    if (action.key.empty() || action.key.size() > kMaxKeyBytes) {
      return fmt::format("a key has 1 to {} bytes, and this one has {}", kMaxKeyBytes, action.key.size());
    }
  }
  if constexpr (requires { action.value; }) {
    if (action.value.size() > kMaxValueBytes) {
      return fmt::format("a value has at most {} bytes (8 MiB), and this one has {}", kMaxValueBytes,
                         action.value.size());
    }
  }
  if constexpr (requires { action.ttl; }) {
    if (action.ttl && (*action.ttl < 1ms || *action.ttl > kMaxTtl))
      return "a ttl must be from 1ms to 100 years";
  }
  if constexpr (requires { action.condition; }) {
    if (action.condition.version && action.condition.absent)
      return "a key cannot both have a version and be absent";
    if (action.context.size() > kMaxContextBytes) return "the context does not come from a get of this key";
  }
  return {};
}

}  // namespace

const std::string* Request::key() const {
  return std::visit(
      [](const auto& what) -> const std::string* {
        if constexpr (requires { what.key; }) return &what.key;
        return nullptr;
      },
      action);
}

size_t Request::bytes() const {
  const Put* put = std::get_if<Put>(&action);
  return sizeof(Request) + (key() != nullptr ? key()->size() : 0) +
         (put != nullptr ? put->value.size() + put->context.size() : 0);
}

bool Request::writes() const {
  return !std::holds_alternative<Get>(action) && !std::holds_alternative<Scan>(action) &&
         !std::holds_alternative<Inspect>(action) && !std::holds_alternative<Audit>(action);
}

bool Request::conditional() const {
  return std::visit(
      [](const auto& what) {
        if constexpr (requires { what.condition; }) return static_cast<bool>(what.condition);
        return requires { what.by; };
      },
      action);
}

Fault Request::fault() const {
  if (Fault fault = fault_in_name(table)) return fault;
  if (timeout <= 0s || timeout > kMaxTimeout) {
    return fmt::format("a timeout must be above zero and at most {}", format_duration(kMaxTimeout));
  }
  if (consistency == Consistency::one && conditional()) {
    return "a conditional write or an increment needs a quorum, and cannot use --consistency one";
  }
  return std::visit([](const auto& what) { return fault_in(what); }, action);
}

size_t Reply::bytes() const {
  const auto size_of = [](const Entry& entry) {
    size_t total = sizeof entry + entry.key.size() + entry.value.size() + entry.context.size();
    for (const std::string& sibling : entry.siblings) total += sizeof(std::string) + sibling.size();
    return total;
  };
  return error.size() + std::visit(Overloaded{
                                       size_of,
                                       [&](const Page& page) {
                                         size_t total = 0;
                                         for (const Entry& entry : page.entries) total += size_of(entry);
                                         return total;
                                       },
                                       [](const auto&) { return sizeof(Reply); },
                                   },
                                   result);
}

}  // namespace gyre
