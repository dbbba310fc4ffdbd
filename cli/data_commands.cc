#include <cerrno>
#include <cstdio>
#include <span>
#include <system_error>
#include <utility>

#include <fmt/core.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/failure.h"
#include "cli/output.h"
#include "present/entry_json.h"
#include "present/overview.h"

namespace gyre::cli {
namespace {

std::string read_value() {
  if (isatty(STDIN_FILENO) != 0) remark("Type the value, and end it with Ctrl-D.");
  std::string value(kMaxValueBytes + 1, '\0');
  value.resize(std::fread(value.data(), 1, value.size(), stdin));
  if (std::ferror(stdin) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot read standard input");
  if (value.size() > kMaxValueBytes) {
    throw std::invalid_argument(
        fmt::format("a value has at most {} MiB, and standard input has more", kMaxValueBytes / kMiB));
  }
  return value;
}

Reply send_one(const CommonOptions& options, Action action) {
  Session session(options);
  Reply reply = session.send(std::move(action));
  session.refresh_memory();
  return reply;
}

void write(const CommonOptions& options, const std::string& key, Action action) {
  const Reply reply = send_one(options, std::move(action));
  const auto& written = result_of<Entry>(reply);
  if (options.json) print(write_json(key, written, reply.path));
}

void print_values(std::span<const std::string> values) {
  if (values.size() > 1) {
    for (const std::string& value : values) print(one_line(value) + '\n');
  } else if (output_is_terminal()) {
    print(legible(values[0]) + (values[0].ends_with('\n') ? "" : "\n"));
  } else {
    print(values[0]);
  }
}

}  // namespace

void run_put(const CommonOptions& options, const std::string& key, std::optional<std::string> value,
             const WriteOptions& how) {
  write(options, key,
        Put{key, value ? std::move(*value) : read_value(), how.ttl, how.condition, how.context});
}

void run_delete(const CommonOptions& options, const std::string& key, const WriteOptions& how) {
  write(options, key, Delete{key, how.condition, how.context});
}

void run_increment(const CommonOptions& options, const Increment& increment) {
  const Reply reply = send_one(options, increment);
  const auto& sum = result_of<Entry>(reply);
  print(options.json ? entry_json(increment.key, sum, reply.path) : sum.value + '\n');
}

void run_get(const CommonOptions& options, const Get& get) {
  const Reply reply = send_one(get.local ? options.pinned() : options, get);
  if (reply.outcome == Outcome::not_found) {
    throw Failure(reply.outcome,
                  fmt::format("no such key{}: {}{}", get.local ? " on this peer" : "", printable(get.key),
                              options.sort ? ", with the sort key " + printable(*options.sort) : ""));
  }
  const auto& entry = result_of<Entry>(reply);
  if (options.json) return print(entry_json(get.key, entry, reply.path));
  print_values(values_of(entry));
  if (entry.siblings.size() > 1) {
    remark(fmt::format("These are {} siblings, one a line. To replace them, put with --context {}",
                       entry.siblings.size(), entry.context));
  } else if (!entry.context.empty()) {
    remark("To replace this value, put with --context " + entry.context);
  }
}

}  // namespace gyre::cli
