// Times import, backup and restore of the same documents, each as a whole command on three real peers. They
// take turns, so that a busy moment does not fall on one of the three alone.
#include "bench/orders.h"

namespace gyre::test::orders {
namespace {

TEST_SUITE_BEGIN("backup");

TEST_CASE("backup") {
  constexpr size_t kRounds = 3;
  const uint64_t count = document_count();
  std::vector<double> backup_speeds;
  std::vector<double> restore_speeds;
  while (backup_speeds.size() < kRounds) {
    const ScratchDirectory saved;
    Cost imported;
    Cost backed_up;
    {
      Cluster from(3);
      imported = import_documents(from, count);
      backed_up = cost_of(from, {"backup", saved.path(), "--json"});
      REQUIRE(field(backed_up.output, "/records") == std::to_string(count));
    }
    Cluster to(3);
    const Cost restored = cost_of(to, {"restore", saved.path()});
    to.settle_with(3 * count);

    print_rate("Import", count, imported);
    print_rate("Backup", count, backed_up);
    print_rate("Restore", count, restored);
    backup_speeds.push_back(imported.seconds / backed_up.seconds);
    restore_speeds.push_back(imported.seconds / restored.seconds);
  }
  fmt::print("At the median of {}, backup is {:.2f} times as fast as import, and restore {:.2f} times\n",
             kRounds, median(backup_speeds), median(restore_speeds));
}

TEST_SUITE_END();

}  // namespace
}  // namespace gyre::test::orders
