// A line of the format `gyre`. The same bytes are also a record's key and value, which must come back whole.

#include <stdexcept>

#include <nlohmann/json.hpp>

#include "base/assert.h"
#include "present/entry_json.h"
#include "tests/fuzz/input.h"

namespace gyre::fuzz {
namespace {

void read_entry(std::string_view line) {
  try {
    for (const Request& request : EntryReader().read(line))
      GYRE_ASSERT(std::holds_alternative<Put>(request.action));
  } catch (const std::invalid_argument& error) {
    GYRE_ASSERT(is_plain_line(error.what()));
  }
}

void write_and_read_entry(std::string_view bytes) {
  const std::string key = std::string(bytes.substr(bytes.size() / 2, kMaxSortKeyBytes - 1)) + 'k';
  const std::string line = entry_json(key, {.value = std::string(bytes), .sort = text_term(key)});
  GYRE_ASSERT(is_plain_line(line.substr(0, line.size() - 1)) && nlohmann::json::accept(line));
  const std::vector<Request> puts = EntryReader().read(line);
  GYRE_ASSERT(puts.size() == 1 && puts[0].sort == key && *puts[0].key() == key);
  GYRE_ASSERT(std::get<Put>(puts[0].action).value == bytes);
}

}  // namespace
}  // namespace gyre::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  gyre::fuzz::read_entry(gyre::fuzz::text_of(data, size));
  gyre::fuzz::write_and_read_entry(gyre::fuzz::text_of(data, size));
  return 0;
}
