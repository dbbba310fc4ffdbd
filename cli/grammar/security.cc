#include "cli/grammar/grammar.h"
#include "cli/security/commands.h"

namespace gyre::cli {

void add_security_commands(Grammar& gyre) {
  const std::string group = "Secure the cluster";
  auto& keys = gyre.keep<KeygenOptions>();
  CLI::App& keygen = gyre.add_command(
      group, "keygen", "Make a cluster's credentials and its first admin token", [&] { run_keygen(keys); });
  add_option(keygen, "FILE", "", "For the credentials. FILE.ca and FILE.token go beside it", [&](Text text) {
    keys.file = not_empty(text);
  })->required();
  CLI::Option* hosts =
      add_option(keygen, "--hosts", "NAME,...", "Names and addresses that clients call, besides loopback",
                 [&](Text text) { keys.hosts = parse_list(text); });
  add_option(keygen, "--from", "PEM,...", "Use your own key, certificate and authorities", [&](Text text) {
    keys.from = parse_list(text);
  })->excludes(hosts);

  auto& given = gyre.keep<Grant>();
  CLI::App& token = gyre.add_topic(group, "token", "Create, list and revoke clients' tokens");
  CLI::App& create = add_command(token, "Commands", "create", "Make a token, and print it this once",
                                 [&] { run_token_create(gyre.common(), given.name, given.clearance); });
  add_option(create, "--role", "ROLE", "read (the default), write or admin", [&](Text text) {
    given.clearance = parse_choice<Clearance>(
        text, {{"read", Clearance::read}, {"write", Clearance::write}, {"admin", Clearance::admin}});
  });
  CLI::App& list = add_command(token, "Commands", "list", "List the tokens' names and roles",
                               [&] { run_token_list(gyre.common()); });
  CLI::App& revoke =
      add_command(token, "Commands", "revoke", "End a token's rights, also on open connections",
                  [&] { run_token_revoke(gyre.common(), given.name); });
  for (CLI::App* command : {&create, &revoke})
    add_text(*command, "NAME", "", "The token's name", given.name)->required();
  for (CLI::App* command : {&create, &list, &revoke}) gyre.add_client_options(*command);
}

}  // namespace gyre::cli
