// The commands and their options, as users spell them.
#include <algorithm>
#include <functional>
#include <limits>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "cli/commands.h"
#include "cli/output.h"
#include "cli/values.h"

namespace gyre::cli {
namespace {

using Text = const std::string&;

constexpr const char* kFooter = R"(Examples:
  gyre demo                          see it all at work
  gyre node --port 7001              found a cluster
  gyre node --port 7002 --join 7001  add a peer
  gyre put greeting hello
  gyre get greeting --node 7002

Exit codes: 0 done, 1 no such key, 2 bad usage or input, 3 unavailable and not
applied, 4 outcome unknown, 5 condition failed, 7 any other failure.

`gyre COMMAND --help` describes a command.)";

CLI::Option* add_option(CLI::App& command, Text name, Text value_name, Text help,
                        const std::function<void(Text)>& read) {
  const auto take = [=](Text text) { blaming(name, [&] { read(text); }); };
  return command.add_option_function<std::string>(name, take, help)->type_name(value_name);
}

CLI::Option* add_text(CLI::App& command, Text name, Text value_name, Text help, std::string& to) {
  return add_option(command, name, value_name, help, [&to](Text text) { to = text; });
}

Consistency parse_consistency(Text text) {
  if (text == "one") return Consistency::one;
  if (text == "quorum") return Consistency::quorum;
  if (text == "all") return Consistency::all;
  throw std::invalid_argument(fmt::format("'{}' is none of one, quorum and all", printable(text)));
}

Conflicts parse_conflicts(Text text) {
  if (text == "latest") return Conflicts::latest;
  if (text == "keep") return Conflicts::keep;
  throw std::invalid_argument(fmt::format("'{}' is neither latest nor keep", printable(text)));
}

Duration parse_positive_duration(Text text) {
  const Duration duration = parse_duration(text);
  if (duration == 0s) throw std::invalid_argument("it must be more than zero");
  return duration;
}

Stamp parse_version(Text text) {
  if (const auto version = parse_stamp(text)) return *version;
  throw std::invalid_argument(
      fmt::format("'{}' is not a version, as `gyre get --json` shows it", printable(text)));
}

// "gyre table create", as far as the words were understood.
std::string chosen_command(const CLI::App& app) {
  const auto chosen = app.get_subcommands();
  return chosen.empty() ? app.get_name() : app.get_name() + ' ' + chosen_command(*chosen[0]);
}

std::filesystem::path peers_file() {
  if (Text cache = variable("XDG_CACHE_HOME"); !cache.empty()) return cache + "/gyre/peers";
  if (Text home = variable("HOME"); !home.empty()) return home + "/.cache/gyre/peers";
  return {};
}

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", "gyre " GYRE_VERSION, "Print the version");
    app_.set_help_flag("-h,--help", "Print this help");
    app_.require_subcommand(0, 1);
    app_.get_formatter()->column_width(26);
    app_.get_formatter()->label("SUBCOMMAND", "COMMAND");
    app_.get_formatter()->label("REQUIRED", "");
    app_.get_formatter()->label("Positionals", "Arguments");
    add_peer_commands();
    add_data_commands();
    add_table_commands();
    add_cluster_commands();
    // The common options may also come before the command. Help lists them where they apply.
    app_.option_defaults()->group("");
    add_data_options(app_);
    app_.footer(kFooter);
  }

  void run(int argc, const char* const* argv) {
    // CLI11 would swallow this word as the end of a command, and `put` would then store something else.
    const std::vector<std::string_view> words(argv, argv + argc);
    if (std::ranges::find(words, "++") < std::ranges::find(words, "--")) {
      throw std::invalid_argument("write -- before an argument that is ++");
    }
    try {
      app_.parse(argc, argv);
      if (app_.get_subcommands().empty()) throw std::invalid_argument("name a command.\n\n" + app_.help());
    } catch (const CLI::CallForVersion& version) {
      print(fmt::format("{}\n", version.what()));
    } catch (const CLI::CallForHelp&) {
      print(app_.help());
    } catch (const CLI::ParseError& error) {
      throw std::invalid_argument(fmt::format("{}. See `{} --help`.", error.what(), chosen_command(app_)));
    }
  }

 private:
  CLI::App& add_command(Text group, Text name, Text help, std::function<void()> run) {
    return *app_.add_subcommand(name, help)->group(group)->callback(std::move(run));
  }

  const CommonOptions& common() {
    if (Text nodes = variable("GYRE_NODE"); common_.nodes.empty() && !nodes.empty()) {
      common_.nodes = blaming("GYRE_NODE", [&] { return parse_addresses(nodes); });
    }
    common_.peers_file = peers_file();
    return common_;
  }

  void add_node_option(CLI::App& command) {
    add_option(command, "--node", "ADDR,...", "The peer to ask (default GYRE_NODE, or port 7001)",
               [this](Text text) { common_.nodes = parse_addresses(text); });
  }

  void add_client_options(CLI::App& command, Text timeout_help = "How long to wait (default 5s)") {
    add_node_option(command);
    add_option(command, "--timeout", "TIME", timeout_help,
               [this](Text text) { common_.timeout = parse_positive_duration(text); });
    command.add_flag_callback("--json", [this] { common_.json = true; }, "Print JSON");
  }

  void add_table_option(CLI::App& command) {
    add_text(command, "--table", "NAME", "The table (default `default`)", common_.table);
  }

  void add_data_options(CLI::App& command) {
    add_client_options(command);
    add_table_option(command);
    add_option(command, "--consistency", "LEVEL", "one, quorum (the default) or all",
               [this](Text text) { common_.consistency = parse_consistency(text); });
    command.add_flag_callback("--trace", [this] { common_.trace = true; }, "Print the peers that took part");
  }

  void add_key(CLI::App& command) { add_text(command, "KEY", "", "From 1 to 2,048 bytes", key_)->required(); }

  void add_ttl_option(CLI::App& command, Text help) {
    add_option(command, "--ttl", "TIME", help,
               [this](Text text) { write_.ttl = parse_positive_duration(text); });
  }

  void add_version_options(CLI::App& command) {
    add_option(command, "--if-version", "V", "Only if the key has this version",
               [this](Text text) { write_.condition.version = parse_version(text); });
    add_text(command, "--context", "C", "From a get: replaces the siblings that it showed", write_.context);
  }

  void add_flags(CLI::App& command, std::span<const NodeOption> options, Text group) {
    for (const NodeOption& option : options) {
      const auto keep = [this, &option](Text text) { flags_[option.name] = text; };
      add_option(command, "--" + option.name, option.value_name, option.help, keep)->group(group);
    }
  }

  void add_peer_commands() {
    const std::string group = "Run peers";
    CLI::App& demo =
        add_command(group, "demo", "Run a cluster to watch and play with", [this] { run_demo(demo_); });
    add_option(demo, "--peers", "N", "How many to start with (default 5)",
               [this](Text text) { demo_.peers = parse_number<uint16_t>(text, 3, 30); });
    add_option(demo, "--port", "PORT", "The first of their ports (default 7001)",
               [this](Text text) { demo_.port = parse_port(text); });
    demo.add_flag("--tour", demo_.tour, "Kill, restart, add and retire peers unattended");

    CLI::App& node =
        add_command(group, "node", "Run one peer", [this] { serve(configure_node(flags_, variable)); });
    add_flags(node, peer_options(), "Options");
    add_option(node, "--config", "FILE", "A TOML file with any of these options",
               [this](Text text) { flags_["config"] = text; });
    add_flags(node, cluster_options(), "For a new cluster (later, see `gyre settings`)");
    node.footer(
        "Each option is also a variable, like GYRE_EVICT_AFTER, and a key of the file, like\n"
        "evict-after. Flags win, then variables. Ctrl-C stops the peer, which stays a member.");
  }

  void add_data_commands() {
    const std::string group = "Read and write";
    CLI::App& put =
        add_command(group, "put", "Store a value", [this] { run_put(common(), key_, value_, write_); });
    add_key(put);
    add_option(put, "VALUE", "", "Up to 8 MiB (default: standard input)",
               [this](Text text) { value_ = text; });
    add_ttl_option(put, "When it expires (default: as the table says)");
    add_version_options(put);
    put.add_flag("--if-absent", write_.condition.absent, "Only if the key has no value")
        ->excludes("--if-version");
    put.footer("Write -- before a key or a value that starts with a dash.");

    CLI::App& get = add_command(group, "get", "Print a value", [this] { run_get(common(), {key_, local_}); });
    add_key(get);
    get.add_flag("--local", local_, "This peer's own copy, with no quorum or repair");

    CLI::App& erase =
        add_command(group, "delete", "Delete a key", [this] { run_delete(common(), key_, write_); });
    add_key(erase);
    add_version_options(erase);

    CLI::App& incr = add_command(group, "incr", "Add to a counter, and print the sum",
                                 [this] { run_increment(common(), {key_, by_, write_.ttl}); });
    add_key(incr);
    add_option(incr, "BY", "", "A whole number, which may be negative (default 1)", [this](Text text) {
      by_ = parse_number(text, std::numeric_limits<int64_t>::min(), std::numeric_limits<int64_t>::max());
    });
    add_ttl_option(incr, "When it expires, if this creates the key");

    CLI::App& scan = add_command(group, "scan", "List keys and values, in the ring's order",
                                 [this] { run_scan(common(), scan_); });
    add_option(scan, "--from", "KEY", "Only this key and greater ones",
               [this](Text text) { scan_.selection.from = text; });
    add_option(scan, "--to", "KEY", "Only keys less than this",
               [this](Text text) { scan_.selection.to = text; });
    add_text(scan, "--prefix", "TEXT", "Only keys that start with this", scan_.selection.prefix);
    add_option(scan, "--limit", "N", "Stop after this many, and print a cursor", [this](Text text) {
      scan_.limit = parse_number(text, 1U, std::numeric_limits<uint32_t>::max());
    });
    add_text(scan, "--cursor", "CURSOR", "Go on where an earlier scan stopped", scan_.cursor);
    scan.add_flag("--local", scan_.local, "This peer's own copies, with no quorum or repair");

    for (CLI::App* command : {&put, &get, &erase, &incr, &scan}) add_data_options(*command);
  }

  void add_table_commands() {
    CLI::App& table = *app_.add_subcommand("table", "Create, list and drop tables")->group("Read and write");
    table.require_subcommand(1);
    const auto add = [&](Text name, Text help, std::function<void()> run) -> CLI::App& {
      return *table.add_subcommand(name, help)->group("Commands")->callback(std::move(run));
    };
    CLI::App& create =
        add("create", "Create a table", [this] { run_table_create(common(), {conflicts_, write_.ttl}); });
    add_ttl_option(create, "When a write expires, if it does not say (default never)");
    add_option(create, "--conflicts", "RULE", "latest (the default), or keep for siblings",
               [this](Text text) { conflicts_ = parse_conflicts(text); });
    CLI::App& list = add("list", "List the tables", [this] { run_table_list(common()); });
    CLI::App& drop =
        add("drop", "Delete a table and all that it holds", [this] { run_table_drop(common()); });

    for (CLI::App* command : {&create, &drop})
      add_text(*command, "NAME", "", "The table", common_.table)->required();
    for (CLI::App* command : {&table, &create, &list, &drop}) add_client_options(*command);
  }

  void add_cluster_commands() {
    const std::string patience = "When to stop waiting (default never)";
    const std::string look = "Look at the cluster";
    CLI::App& status = add_command(look, "status", "Show the peers and their health",
                                   [this] { run_status(common(), wait_); });
    status.add_flag("--wait", wait_, "First wait until no move is running or due");
    add_client_options(status, "How long to wait (default 5s; --wait has no limit)");
    add_node_option(
        add_command(look, "watch", "Show the ring and its peers, live", [this] { run_watch(common()); }));
    add_client_options(
        add_command(look, "ring", "List the arcs and their replicas", [this] { run_ring(common()); }));
    CLI::App& locate =
        add_command(look, "locate", "Show which peers hold a key", [this] { run_locate(common(), key_); });
    add_key(locate);
    add_client_options(locate);
    add_table_option(locate);
    add_client_options(add_command(look, "verify", "Compare all replicas, and change nothing",
                                   [this] { run_audit(common(), /*repair=*/false); }),
                       patience);

    const std::string change = "Change the cluster";
    add_client_options(add_command(change, "leave", "Make one peer hand over its data and exit",
                                   [this] { run_leave(common()); }),
                       patience);
    CLI::App& remove = add_command(change, "remove", "Take peers out, and copy their data anew",
                                   [this] { run_remove(common(), peers_, force_); });
    remove.add_option("PEER", peers_, "An address, or the start of an id")->type_name("")->required();
    remove.add_flag("--force", force_, "Even if writes that only they hold are lost");
    add_client_options(remove, patience);
    add_client_options(add_command(change, "repair", "Sync all replicas now",
                                   [this] { run_audit(common(), /*repair=*/true); }),
                       patience);
    CLI::App& settings = add_command(change, "settings", "Show or change the cluster's settings",
                                     [this] { run_settings(common(), flags_); });
    add_flags(settings, cluster_options(), "Settings");
    add_client_options(settings);
  }

  CLI::App app_{"Gyre is a replicated key-value store with no leader.", "gyre"};
  CommonOptions common_;
  Flags flags_;
  DemoOptions demo_;
  std::string key_;
  std::optional<std::string> value_;
  WriteOptions write_;
  int64_t by_ = 1;
  Conflicts conflicts_ = Conflicts::latest;
  Scan scan_;
  std::vector<std::string> peers_;
  bool local_ = false;
  bool wait_ = false;
  bool force_ = false;
};

}  // namespace

void run_command_line(int argc, const char* const* argv) { CommandLine().run(argc, argv); }

}  // namespace gyre::cli
