#include "cli/grammar/layout.h"

#include <limits>

namespace gyre::cli {
namespace {

void add_placing_commands(Grammar& gyre, Text group) {
  struct Given {
    std::vector<std::string> keys;
    std::vector<std::string> peers;
    SpreadKeys spread;
  };
  auto& given = gyre.keep<Given>();

  const auto place = [&] { run_pin(gyre.common(), given.keys, given.peers); };
  CLI::App& pin = gyre.add_command(group, "pin", "Keep some keys on chosen peers", place);
  add_option(pin, "--to", "PEER,...", "Each an address, or the start of an id", [&](Text text) {
    given.peers = parse_list(text);
  })->required();
  CLI::App& unpin = gyre.add_command(group, "unpin", "Let pinned keys be placed like all others", place);
  for (CLI::App* command : {&pin, &unpin})
    command->add_option("KEY", given.keys, "A partition key, with all its sort keys")
        ->option_text("...")
        ->required()
        // Word by word, since in a plain list CLI11 would take the key [a,b] for two.
        ->allow_extra_args(false)
        ->expected(CLI::detail::expected_max_vector_size, CLI::detail::expected_max_vector_size)
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);

  CLI::App& spread =
      gyre.add_command(group, "spread", "Deal a busy key's or range's records to several peers", [&] {
        if (!given.spread.partition && !given.spread.from && !given.spread.to)
          throw std::invalid_argument("give a KEY, or a range with --from, --to or both");
        run_spread(gyre.common(), given.spread);
      });
  add_text(spread, "KEY", "", "A partition key, in a table that has sort keys", given.spread.partition);
  add_text(spread, "--from", "KEY", "In a range table: the first key (default the start)", given.spread.from);
  add_text(spread, "--to", "KEY", "The first key past the range (default the end)", given.spread.to);
  add_option(spread, "--buckets", "N", "How many sets of replicas, up to 64; 1 gathers them", [&](Text text) {
    given.spread.buckets = parse_number<uint32_t>(text, 1, kSalts);
  })->required();

  for (CLI::App* command : {&pin, &unpin, &spread}) {
    gyre.add_table_option(*command);
    gyre.add_client_options(*command, kPatience);
  }
}

void add_planning_commands(Grammar& gyre, Text group) {
  auto& given = gyre.keep<Commit>();
  gyre.add_client_options(gyre.add_command(group, "plan", "Show what the staged changes would move",
                                           [&] { run_plan(gyre.common()); }));
  CLI::App& commit = gyre.add_command(group, "commit", "Carry out the plan that was shown",
                                      [&] { run_commit(gyre.common(), given); });
  add_option(commit, "PLAN", "", "Its number (default the last one shown)", [&](Text text) {
    given.plan = parse_number<Epoch>(text, 1, std::numeric_limits<Epoch>::max());
  });
  gyre.add_client_options(commit, kPatience);
  gyre.add_client_options(gyre.add_command(group, "cancel", "Drop the plan, or take back the running move",
                                           [&] { run_cancel(gyre.common()); }));
}

}  // namespace

void add_layout_views(Grammar& gyre, Text group) {
  struct Given {
    CLI::Option* table = nullptr;
    std::string key;
  };
  auto& given = gyre.keep<Given>();

  CLI::App& ring = gyre.add_command(group, "ring", "List the arcs and ranges, and their replicas", [&] {
    run_ring(gyre.common(), given.table->count() > 0 || gyre.common().table != CommonOptions().table);
  });
  given.table = gyre.add_table_option(ring)->description("Only this table (default all)");
  CLI::App& locate = gyre.add_command(group, "locate", "Show which peers hold a key",
                                      [&] { run_locate(gyre.common(), given.key); });
  add_key(locate, given.key);
  gyre.add_table_option(locate);
  gyre.add_sort_option(locate);
  CLI::App& hot =
      gyre.add_command(group, "hot", "Show the busiest keys and ranges", [&] { run_hot(gyre.common()); });
  for (CLI::App* command : {&ring, &locate, &hot}) gyre.add_client_options(*command);
}

void add_layout_commands(Grammar& gyre) {
  const std::string group = "Place the data";
  add_placing_commands(gyre, group);
  add_planning_commands(gyre, group);
}

}  // namespace gyre::cli
