// A file for `gyre import`, behind a byte that chooses the options. It gives only records that a peer would
// take, and the same ones however it arrives.

#include <stdexcept>
#include <string>
#include <vector>

#include "base/assert.h"
#include "cli/formats/records.h"
#include "document/document.h"
#include "tests/fuzz/input.h"

namespace gyre::fuzz {
namespace {

// The records, the notes and the error, in the order in which they came.
std::vector<std::string> import_in_pieces(uint8_t options, std::string_view file, size_t piece) {
  const Table table{.name = "t", .sort_key = (options & 8) != 0 ? SortKey::number : SortKey::none};
  cli::Reading how;
  if (const int format = options & 7; format > 0 && format < 6)
    how.format = static_cast<cli::Format>(format - 1);
  cli::Input input([&](char* buffer, size_t size) {
    const size_t count = file.copy(buffer, std::min(size, piece));
    file.remove_prefix(count);
    return count;
  });

  std::vector<std::string> events;
  const auto note = [&](const std::string& text) {
    GYRE_ASSERT(is_plain_line(text));
    events.push_back(text);
  };
  const auto take = [&](uint64_t line, std::span<Request> puts) {
    for (const Request& request : puts) {
      const Put& put = std::get<Put>(request.action);
      GYRE_ASSERT(!request.fault() && request.sort.has_value() == (table.sort_key != SortKey::none));
      GYRE_ASSERT(!request.sort || number_term(*request.sort));
      GYRE_ASSERT(!how.format || how.format == cli::Format::gyre || Document().read(put.value));
      events.insert(events.end(), {std::to_string(line), put.key, put.value});
    }
  };
  try {
    cli::read_records(input, table, how, {take, note});
  } catch (const cli::BadInput& error) {
    GYRE_ASSERT(is_plain_line(error.what()));
    events.push_back(std::to_string(error.line));  // Its words may quote as much as has arrived.
  } catch (const std::invalid_argument& error) {
    note(error.what());
  }
  return events;
}

}  // namespace
}  // namespace gyre::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace gyre::fuzz;
  if (size == 0) return -1;
  const std::string_view file = text_of(data + 1, size - 1);
  GYRE_ASSERT(import_in_pieces(data[0], file, size) == import_in_pieces(data[0], file, 3));
  return 0;
}
