// The load generator of bench/survey, which starts the servers. It takes one order as JSON in GYRE_LOAD, and
// prints a line of figures.
#include <fmt/core.h>

#include "bench/load/ways.h"
#include "cli/output.h"
#include "cli/values.h"

namespace gyre::test::load {
namespace {

TEST_CASE("one order" * doctest::test_suite("load") * doctest::skip()) {
  Run run(Order(cli::variable("GYRE_LOAD")));
  cli::parse_choice<void (*)(Run&)>(run.order.way, {{"client", through_client},
                                                    {"cli", through_cli},
                                                    {"valkey-cli", through_valkey_cli},
                                                    {"redis", through_redis},
                                                    {"http", through_http},
                                                    {"file", into_file}})(run);
  fmt::print("{}\n", run.figures_json());
}

}  // namespace
}  // namespace gyre::test::load
