#include "cli/output.h"

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <system_error>

#include <boost/algorithm/string/replace.hpp>
#include <unistd.h>

#include "base/text.h"

namespace gyre::cli {

void print(std::string_view bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), stdout) == bytes.size() && std::fflush(stdout) == 0) return;
  if (errno == EPIPE) throw ClosedPipe();
  throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
}

void remark(std::string_view line) { std::fputs((legible(line) + '\n').c_str(), stderr); }

bool output_is_terminal() { return isatty(STDOUT_FILENO) != 0; }

std::string legible(std::string_view bytes) {
  std::string text;
  for (size_t kept = 0; (kept = bytes.find_first_of("\n\t\"\\")) != std::string_view::npos;) {
    text += printable(bytes.substr(0, kept));
    text += bytes[kept];
    bytes.remove_prefix(kept + 1);
  }
  return text + printable(bytes);
}

std::string one_line(std::string_view bytes) { return boost::replace_all_copy(legible(bytes), "\n", "\\n"); }

std::string variable(const std::string& name) {
  const char* value = std::getenv(name.c_str());  // NOLINT(concurrency-mt-unsafe): nothing sets variables.
  return value == nullptr ? "" : value;
}

}  // namespace gyre::cli
