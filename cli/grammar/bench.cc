#include <algorithm>
#include <limits>

#include "cli/bench/options.h"
#include "cli/grammar/grammar.h"

namespace gyre::cli {
namespace {

constexpr const char* kWorkloads = R"(Workloads, of which a to f are YCSB's:
  a    50% reads, 50% updates     e    95% scans of 1 to 100 records, 5% inserts
  b    95% reads, 5% updates      f    50% reads, 50% read-modify-writes
  c    only reads                 put  only updates
  d    95% reads of the latest    get  only reads
       records, 5% inserts

It makes a table of its own, and drops it afterwards, so it needs an admin token on a
secured cluster. Ctrl-C ends the run early.)";

bench::Mix parse_mix(Text text) {
  const auto* mix = std::ranges::find(bench::kMixes, text, &bench::Mix::name);
  if (mix != bench::kMixes.end()) return *mix;
  throw std::invalid_argument(fmt::format("'{}' is none of a to f, put and get", printable(text)));
}

size_t parse_value_size(Text text) {
  const uint64_t bytes = parse_bytes(text);
  if (bytes >= bench::kLeastValueBytes && bytes <= kMaxValueBytes) return bytes;
  throw std::invalid_argument(
      fmt::format("it is from {}B to {}MiB", bench::kLeastValueBytes, kMaxValueBytes / kMiB));
}

}  // namespace

void add_bench_command(Grammar& gyre) {
  auto& how = gyre.keep<bench::Options>();
  CLI::App& command =
      gyre.add_command("Look at the cluster", "bench", "Time a workload, on a table of its own", [&] {
        if (gyre.common().table != CommonOptions().table || gyre.common().sort || gyre.common().trace)
          throw std::invalid_argument(
              "`gyre bench` takes no --table, --sort or --trace. To name its table, use --keep.");
        bench::run(gyre.common(), how);
      });
  add_option(command, "--workload", "NAME", "One of those below (default a)",
             [&](Text text) { how.mix = parse_mix(text); });
  add_option(
      command, "--distribution", "KIND", "Of the keys: zipfian (the default) or uniform",
      [&](Text text) { how.zipfian = parse_choice<bool>(text, {{"zipfian", true}, {"uniform", false}}); });
  add_option(command, "--records", "N", "How many to load (default 100000)",
             [&](Text text) { how.records = parse_number<uint64_t>(text, 1, bench::kMostRecords); });
  add_option(command, "--value-size", "BYTES", "Of each (default 100B)",
             [&](Text text) { how.value_bytes = parse_value_size(text); });
  add_option(command, "--duration", "TIME", "Of the run (default 10s); 0s only loads",
             [&](Text text) { how.duration = parse_duration(text); });
  add_option(command, "--rate", "N", "Operations a second (default: as fast as they end)",
             [&](Text text) { how.rate = parse_number<uint64_t>(text, 1, 100'000'000); });
  add_option(
      command, "--concurrency", "N", "Under way at most (default 48; with --rate, more)",
      [&](Text text) { how.given_concurrency = parse_number<size_t>(text, 1, bench::kMostConcurrency); });
  add_option(command, "--seed", "N", "Chooses the operations (default 1)", [&](Text text) {
    how.seed = parse_number<uint64_t>(text, 0, std::numeric_limits<uint64_t>::max());
  });
  add_option(command, "--keep", "TABLE", "Load this table once, and leave it for later runs",
             [&](Text text) { how.keep = not_empty(text); });
  gyre.add_client_options(command, "For each request (default 5s; while loading, 30s)");
  gyre.add_consistency_option(command);
  command.footer(kWorkloads);
}

}  // namespace gyre::cli
