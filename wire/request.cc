#include "wire/request.h"

#include "base/overloaded.h"
#include "base/text.h"

namespace gyre {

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
  return sizeof(Request) + (key() != nullptr ? key()->size() : 0) + (put != nullptr ? put->value.size() : 0);
}

bool Request::writes() const {
  return !std::holds_alternative<Get>(action) && !std::holds_alternative<Scan>(action) &&
         !std::holds_alternative<Inspect>(action);
}

std::optional<std::string> Request::fault() const {
  if (table != std::string_view("default")) {
    return fmt::format("there is no table '{}': the only table is 'default'", printable(table.substr(0, 64)));
  }
  if (timeout <= 0s || timeout > kMaxTimeout) {
    return fmt::format("a timeout must be above zero and at most {}", format_duration(kMaxTimeout));
  }
  if (const std::string* name = key(); name != nullptr && (name->empty() || name->size() > kMaxKeyBytes)) {
    return fmt::format("a key has 1 to {} bytes, and this one has {}", kMaxKeyBytes, name->size());
  }
  if (const Put* put = std::get_if<Put>(&action); put != nullptr && put->value.size() > kMaxValueBytes) {
    return fmt::format("a value has at most {} bytes (8 MiB), and this one has {}", kMaxValueBytes,
                       put->value.size());
  }
  if (const Scan* scan = std::get_if<Scan>(&action); scan != nullptr && !scan->cursor.empty()) {
    if (table_at(scan->cursor) != TableId::standard || scan->cursor < whole_table(TableId::standard).begin ||
        scan->cursor.size() > kStoredKeyHeaderBytes + kMaxKeyBytes + 1) {
      return "the cursor does not come from a scan of this table";
    }
  }
  return std::nullopt;
}

size_t Reply::bytes() const {
  const auto size_of = [](const Entry& entry) {
    return sizeof entry + entry.key.size() + entry.value.size();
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
