#include "cli/compact.h"

#include "cli/grammar/grammar.h"

namespace gyre::cli {

void add_compact_command(Grammar& gyre) {
  auto& now = gyre.keep<bool>();
  CLI::App& compact =
      gyre.add_command("Change the cluster", "compact", "Give back the disk space of deleted data",
                       [&] { run_compact(gyre.common(), !now); });
  compact.add_flag("--now", now, "Do not wait for tombstones to be purged first");
  gyre.add_client_options(compact, kPatience);
}

}  // namespace gyre::cli
