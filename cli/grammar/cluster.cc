#include "cli/grammar/grammar.h"
#include "cli/grammar/layout.h"
#include "cli/output.h"

namespace gyre::cli {

void add_peer_commands(Grammar& gyre) {
  auto& demo_options = gyre.keep<DemoOptions>();
  auto& flags = gyre.keep<Flags>();
  const std::string group = "Run peers";
  CLI::App& demo = gyre.add_command(group, "demo", "Run a cluster to watch and play with",
                                    [&] { run_demo(demo_options); });
  add_option(demo, "--peers", "N", "How many to start with (default 5)",
             [&](Text text) { demo_options.peers = parse_number<uint16_t>(text, 3, 30); });
  add_option(demo, "--port", "PORT", "The first of their ports (default 7001)",
             [&](Text text) { demo_options.port = parse_port(text); });
  demo.add_flag("--tour", demo_options.tour, "Kill, restart, add and retire peers unattended");

  CLI::App& node =
      gyre.add_command(group, "node", "Run one peer", [&] { serve(configure_node(flags, variable)); });
  add_flags(node, peer_options(), "Options", flags);
  add_option(node, "--config", "FILE", "A TOML file with any of these options",
             [&](Text text) { flags["config"] = text; });
  add_flags(node, cluster_options(), "For a new cluster (later, see `gyre settings`)", flags);
  node.footer(
      "Each option is also a variable, like GYRE_EVICT_AFTER, and a key of the file, like\n"
      "evict-after. Flags win, then variables. Ctrl-C stops the peer, which stays a member.");
}

void add_cluster_commands(Grammar& gyre) {
  struct Given {
    bool wait = false;
    std::string peer;
    double weight = 1;
    std::vector<std::string> peers;
    bool force = false;
    Flags flags;
  };
  auto& given = gyre.keep<Given>();

  const std::string look = "Look at the cluster";
  CLI::App& status = gyre.add_command(look, "status", "Show the peers and their health",
                                      [&] { run_status(gyre.common(), given.wait); });
  status.add_flag("--wait", given.wait, "First wait until no move is running or due");
  gyre.add_client_options(status, "How long to wait (default 5s; --wait has no limit)");
  gyre.add_node_option(gyre.add_command(look, "watch", "Show the ring and its peers, live",
                                        [&] { run_watch(gyre.common()); }));
  add_layout_views(gyre, look);
  gyre.add_client_options(gyre.add_command(look, "verify", "Compare all replicas, and change nothing",
                                           [&] { run_audit(gyre.common(), /*repair=*/false); }),
                          kPatience);

  const std::string change = "Change the cluster";
  gyre.add_client_options(gyre.add_command(change, "leave", "Make one peer hand over its data and exit",
                                           [&] { run_leave(gyre.common()); }),
                          kPatience);
  CLI::App& remove = gyre.add_command(change, "remove", "Take peers out, and copy their data anew",
                                      [&] { run_remove(gyre.common(), given.peers, given.force); });
  remove.add_option("PEER", given.peers, "An address, or the start of an id")->type_name("")->required();
  remove.add_flag("--force", given.force, "Even if writes that only they hold are lost");
  gyre.add_client_options(remove, kPatience);
  CLI::App& weight = gyre.add_command(change, "weight", "Change a peer's share of the data",
                                      [&] { run_weight(gyre.common(), given.peer, given.weight); });
  add_text(weight, "PEER", "", "An address, or the start of an id", given.peer)->required();
  add_option(weight, "WEIGHT", "", "Relative to the others, from 0.1 to 32", [&](Text text) {
    given.weight = parse_number(text, kMinWeight, kMaxWeight);
  })->required();
  gyre.add_client_options(weight, kPatience);
  gyre.add_client_options(gyre.add_command(change, "repair", "Sync all replicas now",
                                           [&] { run_audit(gyre.common(), /*repair=*/true); }),
                          kPatience);
  CLI::App& settings = gyre.add_command(change, "settings", "Show or change the cluster's settings",
                                        [&] { run_settings(gyre.common(), given.flags); });
  add_flags(settings, cluster_options(), "Settings", given.flags);
  gyre.add_client_options(settings);

  add_layout_commands(gyre);
}

}  // namespace gyre::cli
