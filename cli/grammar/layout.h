#pragma once

#include "cli/grammar/grammar.h"

namespace gyre::cli {

// `ring`, `locate` and `hot`.
void add_layout_views(Grammar& gyre, Text group);
// `pin`, `unpin`, `spread`, `plan`, `commit` and `cancel`.
void add_layout_commands(Grammar& gyre);

}  // namespace gyre::cli
