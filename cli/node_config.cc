#include "cli/node_config.h"

#include <algorithm>
#include <vector>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>
#include <toml++/toml.h>

#include "cli/values.h"

namespace gyre::cli {
namespace {

using Text = const std::string&;

std::vector<NodeOption> all_options() {
  std::vector<NodeOption> all(peer_options().begin(), peer_options().end());
  all.insert(all.end(), cluster_options().begin(), cluster_options().end());
  return all;
}

std::string variable_for(Text option) {
  return "GYRE_" + boost::to_upper_copy(boost::replace_all_copy(option, "-", "_"));
}

// Whether `typed` is `word` but for so many letters that are missing, added, wrong or swapped.
bool is_within(std::string_view typed, std::string_view word, size_t slips) {
  const auto same = static_cast<size_t>(std::ranges::mismatch(typed, word).in1 - typed.begin());
  typed.remove_prefix(same);
  word.remove_prefix(same);
  if (typed.empty() || word.empty()) return typed.size() + word.size() <= slips;
  if (slips-- == 0) return false;
  const bool swapped = typed.size() > 1 && word.size() > 1 && typed[0] == word[1] && typed[1] == word[0];
  return is_within(typed.substr(1), word, slips) || is_within(typed, word.substr(1), slips) ||
         is_within(typed.substr(1), word.substr(1), slips) ||
         (swapped && is_within(typed.substr(2), word.substr(2), slips));
}

Budget parse_budget(Text text) {
  const uint64_t bytes = parse_bytes(text);
  if (bytes >= Budget::kLeastBytes) return Budget(bytes);
  throw std::invalid_argument(fmt::format("'{}' is too little: a peer needs at least {}", printable(text),
                                          format_bytes(Budget::kLeastBytes)));
}

void apply(const NodeOption& option, Text text, std::string_view source, ServerOptions& options) {
  blaming(source, [&] {
    option.set(options, text);
    if (const auto fault = options.settings.fault()) throw std::invalid_argument(*fault);
  });
}

// A value of the file, as it would be written after a flag.
std::string as_flag(const toml::node& value) {
  if (const auto* text = value.as_string()) return text->get();
  if (const auto* whole = value.as_integer()) return fmt::to_string(whole->get());
  if (const auto* real = value.as_floating_point()) return fmt::to_string(real->get());
  throw std::invalid_argument("it takes a string or a number");
}

std::string as_list_flag(const toml::array& values) {
  std::vector<std::string> items;
  for (const toml::node& value : values) items.push_back(as_flag(value));
  return fmt::to_string(fmt::join(items, ","));
}

toml::table parse_file(Text path) {
  if (std::filesystem::is_directory(path)) throw std::invalid_argument(path + ": it is a directory");
  try {
    return toml::parse_file(path);
  } catch (const toml::parse_error& error) {
    const auto line = error.source().begin.line;
    throw std::invalid_argument(
        fmt::format("{}{}: {}", path, line == 0 ? "" : fmt::format(", line {}", line), error.description()));
  }
}

void apply_file(Text path, ServerOptions& options) {
  const std::vector<NodeOption> known = all_options();
  for (const auto& entry : parse_file(path)) {
    const toml::key& key = entry.first;
    const toml::node& value = entry.second;
    const std::string source = fmt::format("{}, line {}: {}", path, key.source().begin.line, key.str());
    const auto option = std::ranges::find(known, key.str(), &NodeOption::name);
    if (option == known.end()) {
      std::vector<std::string> names(known.size());
      std::ranges::transform(known, names.begin(), &NodeOption::name);
      throw std::invalid_argument(fmt::format("{} is not a setting. There are {}.", source, listed(names)));
    }
    const bool is_list = value.is_array() && option->name == "join";
    const bool is_switch = value.is_boolean() && option->value_name.empty();
    const auto read = [&] {
      if (is_switch) return fmt::to_string(value.as_boolean()->get());
      return is_list ? as_list_flag(*value.as_array()) : as_flag(value);
    };
    apply(*option, blaming(source, read), source, options);
  }
}

}  // namespace

std::span<const NodeOption> peer_options() {
  static const std::vector<NodeOption> options = {
      {"port", "PORT", "The one port for peers and clients (default 7001)",
       [](ServerOptions& to, Text text) { to.port = parse_port(text); }},
      {"data", "DIR", "Where its data lives (default gyre-data/PORT)",
       [](ServerOptions& to, Text text) { to.data = not_empty(text); }},
      {"join", "ADDR,...", "Peers of the cluster to join; a restart needs none",
       [](ServerOptions& to, Text text) {
         to.join = text.empty() ? decltype(to.join)() : parse_addresses(text);
       }},
      {"host", "HOST", "Where to listen (default 127.0.0.1); beyond loopback needs --credentials",
       [](ServerOptions& to, Text text) { to.host = not_empty(text); }},
      {"advertise", "ADDR", "Where others reach it (default HOST:PORT)",
       [](ServerOptions& to, Text text) { to.advertise = parse_address(text).address(); }},
      {"weight", "NUMBER", "Its share relative to other peers (default 1)",
       [](ServerOptions& to, Text text) { to.weight = parse_number(text, kMinWeight, kMaxWeight); }},
      {"zone", "NAME", "Its rack or room; a key's copies go to distinct ones",
       [](ServerOptions& to, Text text) { to.zone = text; }},
      {"memory", "BYTES", "What it may hold, apart from the page cache (default 256MB, at least 128MB)",
       [](ServerOptions& to, Text text) { to.memory = parse_budget(text); }},
      {"router", "", "Serve clients, and hold no data",
       [](ServerOptions& to, Text text) {
         to.router = parse_choice<bool>(text, {{"true", true}, {"false", false}, {"1", true}, {"0", false}});
       }},
      {"replace", "PEER", "A dead member whose place it takes: an address or an id",
       [](ServerOptions& to, Text text) { to.replace = not_empty(text); }},
      {"credentials", "FILE", "From `gyre keygen`: TLS for all traffic, and tokens for clients",
       [](ServerOptions& to, Text text) { to.credentials = not_empty(text); }},
      {"peer-name", "NAME", "With your own certificates: the DNS name that only peers' bear",
       [](ServerOptions& to, Text text) { to.peer_name = not_empty(text); }},
      {"log-format", "FORMAT", "text (the default) or json",
       [](ServerOptions& to, Text text) {
         to.log_format =
             parse_choice<LogFormat>(text, {{"text", LogFormat::text}, {"json", LogFormat::json}});
       }},
  };
  return options;
}

std::span<const NodeOption> cluster_options() {
  static const std::vector<NodeOption> options = {
      {"replicas", "N", "Copies of each key (default 3)",
       [](ServerOptions& to, Text text) { to.settings.replicas = parse_number(text, 1U, kMaxReplicas); }},
      {"evict-after", "TIME", "How long a peer may stay dead (default 30s on loopback, else 10m)",
       [](ServerOptions& to, Text text) {
         to.settings.evict_after = parse_duration(text);
         to.evict_after_given = true;
       }},
      {"transfer-rate", "BYTES", "What a peer may move in a second (default 400MB)",
       [](ServerOptions& to, Text text) { to.settings.transfer_bytes_per_second = parse_bytes(text); }},
      {"rebalance", "MODE", "auto (the default), or manual for `gyre plan` and `commit`",
       [](ServerOptions& to, Text text) {
         to.settings.rebalance =
             parse_choice<Rebalance>(text, {{"auto", Rebalance::automatic}, {"manual", Rebalance::manual}});
       }},
      {"range-size", "BYTES", "Where a range table's ranges split (default 4MB)",
       [](ServerOptions& to, Text text) { to.settings.range_bytes = parse_bytes(text); }},
  };
  return options;
}

std::vector<std::string> check_variables(const std::vector<std::string>& names) {
  constexpr std::string_view kPrefix = "GYRE_";
  std::vector<std::string> known = {"GYRE_CONFIG", "GYRE_NODE", "GYRE_CA", "GYRE_TOKEN_FILE"};
  for (const NodeOption& option : all_options()) known.push_back(variable_for(option.name));
  std::vector<std::string> foreign;
  for (Text name : names) {
    if (!name.starts_with(kPrefix) || std::ranges::count(known, name) > 0) continue;
    const std::string typed = boost::to_upper_copy(name);
    for (Text word : known) {
      const size_t slips = std::min<size_t>((word.size() - kPrefix.size() + 1) / 4, 3);
      if (!is_within(typed, word, slips) && !word.starts_with(typed + '_')) continue;
      throw std::invalid_argument(
          fmt::format("{} is not a setting. Did you mean {}?", printable(name), word));
    }
    foreign.push_back(name);
  }
  return foreign;
}

ServerOptions configure_node(const Flags& flags, const Environment& environment) {
  ServerOptions options;
  const std::string file = flags.contains("config") ? flags.at("config") : environment("GYRE_CONFIG");
  if (!file.empty()) apply_file(file, options);
  for (const NodeOption& option : all_options()) {
    const std::string name = variable_for(option.name);
    if (const std::string text = environment(name); !text.empty()) apply(option, text, name, options);
    if (flags.contains(option.name)) apply(option, flags.at(option.name), "--" + option.name, options);
  }
  if (options.data.empty()) options.data = fmt::format("gyre-data/{}", options.port);
  return options;
}

}  // namespace gyre::cli
