#include <cerrno>
#include <cstdio>
#include <system_error>
#include <utility>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/core.h>
#include <kj/encoding.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/failure.h"
#include "cli/json.h"
#include "cli/output.h"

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

Reply send_one(const CommonOptions& options, decltype(Request::action) action) {
  Session session(options);
  Reply reply = session.send(std::move(action));
  session.refresh_memory();
  return reply;
}

void write(const CommonOptions& options, const std::string& key, decltype(Request::action) action) {
  const Reply reply = send_one(options, std::move(action));
  const Stamp& version = result_of<Entry>(reply).version;
  if (options.json) print(write_json(key, version, reply.path));
}

std::string encode_cursor(std::string_view cursor) {
  return kj::encodeHex(kj::arrayPtr(cursor.data(), cursor.size()).asBytes()).cStr();
}

std::string decode_cursor(std::string_view text) {
  const auto bytes = kj::decodeHex(kj::arrayPtr(text.data(), text.size()));
  if (bytes.hadErrors)
    throw std::invalid_argument("--cursor takes what an earlier scan with --limit printed");
  return {bytes.begin(), bytes.end()};
}

std::string page_text(const Page& page, bool json) {
  std::string text;
  for (const Entry& entry : page.entries) {
    text += json ? entry_json(entry.key, entry)
                 : fmt::format("{:<23} {}\n", printable(entry.key),
                               boost::replace_all_copy(legible(entry.value), "\n", "\\n"));
  }
  return text;
}

}  // namespace

void run_put(const CommonOptions& options, const std::string& key, std::optional<std::string> value) {
  write(options, key, Put{key, value ? std::move(*value) : read_value()});
}

void run_delete(const CommonOptions& options, const std::string& key) { write(options, key, Delete{key}); }

void run_get(const CommonOptions& options, const Get& get) {
  const Reply reply = send_one(get.local ? options.pinned() : options, get);
  if (reply.outcome == Outcome::not_found) {
    throw Failure(reply.outcome,
                  fmt::format("no such key{}: {}", get.local ? " on this peer" : "", printable(get.key)));
  }
  const auto& entry = result_of<Entry>(reply);
  if (options.json) {
    print(entry_json(get.key, entry, reply.path));
  } else if (output_is_terminal()) {
    print(legible(entry.value) + (entry.value.ends_with('\n') ? "" : "\n"));
  } else {
    print(entry.value);
  }
}

void run_scan(const CommonOptions& options, Scan scan) {
  Session session(scan.local ? options.pinned() : options);
  scan.cursor = decode_cursor(scan.cursor);
  while (true) {
    const Reply reply = session.send(scan);
    const auto& page = result_of<Page>(reply);
    print(page_text(page, options.json || !output_is_terminal()));
    if (page.cursor.empty()) break;
    if (scan.limit > 0 && page.entries.size() >= scan.limit) {
      remark("To go on, add --cursor " + encode_cursor(page.cursor));
      break;
    }
    if (scan.limit > 0) scan.limit -= static_cast<uint32_t>(page.entries.size());
    scan.cursor = page.cursor;
  }
  session.refresh_memory();
}

}  // namespace gyre::cli
