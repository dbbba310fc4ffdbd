#include <limits>

#include "cli/grammar/grammar.h"

namespace gyre::cli {
namespace {

Stamp parse_version(Text text) {
  if (const auto version = parse_stamp(text)) return *version;
  throw std::invalid_argument(
      fmt::format("'{}' is not a version, as `gyre get --json` shows it", printable(text)));
}

void add_version_options(CLI::App& command, WriteOptions& write) {
  add_option(command, "--if-version", "V", "Only if the key has this version",
             [&write](Text text) { write.condition.version = parse_version(text); });
  add_text(command, "--context", "C", "From a get: replaces the siblings that it showed", write.context);
}

}  // namespace

void add_record_commands(Grammar& gyre) {
  struct Given {
    std::string key;
    std::optional<std::string> value;
    WriteOptions write;
    int64_t by = 1;
    bool local = false;
  };
  auto& given = gyre.keep<Given>();
  const std::string group = "Read and write";

  CLI::App& put = gyre.add_command(group, "put", "Store a value",
                                   [&] { run_put(gyre.common(), given.key, given.value, given.write); });
  add_key(put, given.key);
  add_text(put, "VALUE", "", "Up to 8 MiB (default: standard input)", given.value);
  add_ttl_option(put, "When it expires (default: as the table says)", given.write.ttl);
  add_version_options(put, given.write);
  put.add_flag("--if-absent", given.write.condition.absent, "Only if the key has no value")
      ->excludes("--if-version");
  put.footer("Write -- before a key or a value that starts with a dash.");

  CLI::App& get = gyre.add_command(group, "get", "Print a value",
                                   [&] { run_get(gyre.common(), {given.key, given.local}); });
  add_key(get, given.key);
  get.add_flag("--local", given.local, "This peer's own copy, with no quorum or repair");

  CLI::App& erase = gyre.add_command(group, "delete", "Delete a key",
                                     [&] { run_delete(gyre.common(), given.key, given.write); });
  add_key(erase, given.key);
  add_version_options(erase, given.write);

  CLI::App& incr = gyre.add_command(group, "incr", "Add to a counter, and print the sum", [&] {
    run_increment(gyre.common(), {given.key, given.by, given.write.ttl});
  });
  add_key(incr, given.key);
  add_option(incr, "BY", "", "A whole number, which may be negative (default 1)", [&](Text text) {
    given.by = parse_number(text, std::numeric_limits<int64_t>::min(), std::numeric_limits<int64_t>::max());
  });
  add_ttl_option(incr, "When it expires, if this creates the key", given.write.ttl);

  for (CLI::App* command : {&put, &get, &erase, &incr}) {
    gyre.add_sort_option(*command);
    gyre.add_data_options(*command);
  }
}

}  // namespace gyre::cli
