#include "cli/grammar/grammar.h"

#include <algorithm>

#include <unistd.h>

#include "cli/output.h"
#include "security/secrets.h"

namespace gyre::cli {
namespace {

constexpr const char* kFooter = R"(Examples:
  gyre demo                          see it all at work
  gyre node --port 7001              found a cluster
  gyre node --port 7002 --join 7001  add a peer
  gyre put greeting hello
  gyre get greeting --node 7002

Exit codes: 0 done, 1 no such key, 2 bad usage or input, 3 unavailable and not
applied, 4 outcome unknown, 5 condition failed, 6 not allowed, 7 any other
failure.

`gyre COMMAND --help` describes a command.)";

Duration parse_positive_duration(Text text) {
  const Duration duration = parse_duration(text);
  if (duration == 0s) throw std::invalid_argument("it must be more than zero");
  return duration;
}

// "gyre table create", as far as the words were understood.
std::string chosen_command(const CLI::App& app) {
  const auto chosen = app.get_subcommands();
  return chosen.empty() ? app.get_name() : app.get_name() + ' ' + chosen_command(*chosen[0]);
}

std::vector<std::string> variable_names() {
  std::vector<std::string> names;
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    names.emplace_back(text.substr(0, text.find('=')));
  }
  return names;
}

std::filesystem::path peers_file() {
  if (Text cache = variable("XDG_CACHE_HOME"); !cache.empty()) return cache + "/gyre/peers";
  if (Text home = variable("HOME"); !home.empty()) return home + "/.cache/gyre/peers";
  return {};
}

}  // namespace

CLI::Option* add_option(CLI::App& command, Text name, Text value_name, Text help,
                        const std::function<void(Text)>& read) {
  const auto take = [=](Text text) { blaming(name, [&] { read(text); }); };
  return command.add_option_function<std::string>(name, take, help)->type_name(value_name);
}

CLI::Option* add_field(CLI::App& command, Text name, Text help, std::string& to) {
  return add_option(command, name, "FIELD", help, [&to](Text text) { to = not_empty(text); });
}

void add_fields(CLI::App& command, Text name, Text help, std::vector<std::string>& to) {
  add_option(command, name, "FIELD,...", help, [&to](Text text) {
    for (Text field : parse_list(text)) to.push_back(not_empty(field));
  });
}

void add_key(CLI::App& command, std::string& to) {
  add_text(command, "KEY", "", "From 1 to 2,048 bytes", to)->required();
}

void add_ttl_option(CLI::App& command, Text help, std::optional<Duration>& to) {
  add_option(command, "--ttl", "TIME", help, [&to](Text text) { to = parse_positive_duration(text); });
}

void add_flags(CLI::App& command, std::span<const NodeOption> options, Text group, Flags& to) {
  for (const NodeOption& option : options) {
    const auto keep = [&to, &option](Text text) { to[option.name] = text; };
    CLI::Option* flag =
        option.value_name.empty()
            ? command.add_flag_function(
                  "--" + option.name, [keep](int64_t on) { keep(on > 0 ? "true" : "false"); }, option.help)
            : add_option(command, "--" + option.name, option.value_name, option.help, keep);
    flag->group(group);
  }
}

CLI::App& add_command(CLI::App& parent, Text group, Text name, Text help, std::function<void()> run) {
  return *parent.add_subcommand(name, help)->group(group)->callback(std::move(run));
}

Grammar::Grammar() {
  app_.set_version_flag("--version", "gyre " GYRE_VERSION, "Print the version");
  app_.set_help_flag("-h,--help", "Print this help");
  app_.require_subcommand(0, 1);
  app_.get_formatter()->column_width(26);
  app_.get_formatter()->label("SUBCOMMAND", "COMMAND");
  app_.get_formatter()->label("REQUIRED", "");
  app_.get_formatter()->label("Positionals", "Arguments");
  for (const auto add : {add_peer_commands, add_record_commands, add_query_commands, add_file_commands,
                         add_backup_commands, add_table_commands, add_index_commands, add_cluster_commands,
                         add_compact_command, add_bench_command, add_security_commands})
    add(*this);
  // The common options may also come before the command. Help lists them where they apply.
  app_.option_defaults()->group("");
  add_data_options(app_);
  add_sort_option(app_);
  app_.footer(kFooter);
}

void Grammar::run(int argc, const char* const* argv) {
  // CLI11 would swallow this word as the end of a command, and `put` would then store something else.
  const std::vector<std::string_view> words(argv, argv + argc);
  if (std::ranges::find(words, "++") < std::ranges::find(words, "--")) {
    throw std::invalid_argument("write -- before an argument that is ++");
  }
  const std::vector<std::string> foreign = check_variables(variable_names());
  app_.get_subcommand("node")->preparse_callback([&](size_t) {
    if (!foreign.empty()) remark(fmt::format("gyre: ignoring what is no setting: {}", listed(foreign)));
  });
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

CLI::App& Grammar::add_topic(Text group, Text name, Text help) {
  CLI::App& topic = *app_.add_subcommand(name, help)->group(group)->require_subcommand(1);
  add_client_options(topic);
  return topic;
}

const CommonOptions& Grammar::common() {
  if (Text nodes = variable("GYRE_NODE"); common_.nodes.empty() && !nodes.empty()) {
    common_.nodes = blaming("GYRE_NODE", [&] { return parse_addresses(nodes); });
  }
  Security& security = common_.security;
  if (security.ca_file.empty()) security.ca_file = variable("GYRE_CA");
  if (Text file = variable("GYRE_TOKEN_FILE"); security.token.empty() && !file.empty())
    security.token = blaming("GYRE_TOKEN_FILE", [&] { return read_token(file); });
  common_.peers_file = peers_file();
  return common_;
}

void Grammar::add_node_option(CLI::App& command) {
  add_option(command, "--node", "ADDR,...", "The peer to ask (default GYRE_NODE, or port 7001)",
             [this](Text text) { common_.nodes = parse_addresses(text); });
  add_option(command, "--ca", "FILE", "Use TLS, and trust this authority (default GYRE_CA)",
             [this](Text text) { common_.security.ca_file = not_empty(text); });
  add_option(command, "--token-file", "FILE", "Holds your token (default GYRE_TOKEN_FILE)",
             [this](Text text) { common_.security.token = read_token(not_empty(text)); });
}

void Grammar::add_client_options(CLI::App& command, Text timeout_help) {
  add_node_option(command);
  add_option(command, "--timeout", "TIME", timeout_help,
             [this](Text text) { common_.timeout = parse_positive_duration(text); });
  command.add_flag_callback("--json", [this] { common_.json = true; }, "Print JSON");
}

CLI::Option* Grammar::add_table_option(CLI::App& command, Text name) {
  const bool optional = name.starts_with('-');
  return add_text(command, name, optional ? "NAME" : "",
                  optional ? "The table (default `default`)" : "The table", common_.table);
}

void Grammar::add_consistency_option(CLI::App& command) {
  add_option(command, "--consistency", "LEVEL", "one, quorum (the default) or all", [this](Text text) {
    common_.consistency = parse_choice<Consistency>(
        text, {{"one", Consistency::one}, {"quorum", Consistency::quorum}, {"all", Consistency::all}});
  });
}

void Grammar::add_data_options(CLI::App& command, Text timeout_help) {
  add_client_options(command, timeout_help);
  add_table_option(command);
  add_consistency_option(command);
  command.add_flag_callback("--trace", [this] { common_.trace = true; }, "Print the peers that took part");
}

void Grammar::add_sort_option(CLI::App& command) {
  add_text(command, "--sort", "SORTKEY", "The record's sort key, in a table that has them", common_.sort);
}

void Grammar::add_explain_option(CLI::App& command) {
  command.add_flag("--explain", common_.explain, "Run it, and print how, in place of the results");
}

void run_command_line(int argc, const char* const* argv) { Grammar().run(argc, argv); }

}  // namespace gyre::cli
