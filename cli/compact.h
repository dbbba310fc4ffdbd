// `compact`: one member after another writes its data file anew, and so gives back the space of what is gone.
#pragma once

#include "cli/session.h"

namespace gyre::cli {

// Tombstones take space until they are purged, so it first waits for that if it may, and if a purge can run.
void run_compact(const CommonOptions& options, bool may_wait_for_purge);

}  // namespace gyre::cli
