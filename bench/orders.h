// Documents of about 200 bytes, and what a command costs that handles them all. GYRE_DOCUMENTS sets how many
// there are.
#pragma once

#include <algorithm>
#include <cerrno>
#include <fstream>

#include <fmt/format.h>

#include "base/random.h"
#include "bench/measure.h"
#include "cli/output.h"
#include "ring/key.h"

namespace gyre::test::orders {

inline constexpr uint64_t kOrdersOfCustomer = 10;

inline uint64_t document_count() {
  const std::string given = cli::variable("GYRE_DOCUMENTS");
  return given.empty() ? 1'000'000 : std::stoull(given);
}

inline std::string key_of(uint64_t number) { return fmt::format("order:{:08}", number); }

// Each customer has kOrdersOfCustomer orders, and they come in no useful order.
inline std::string customer_of(uint64_t number) {
  return fmt::format("c{:016x}", token_of(std::to_string(number / kOrdersOfCustomer)));
}

inline void write_documents(const Sandbox& sandbox, uint64_t count) {
  std::ofstream file(sandbox.path() / "orders.jsonl");
  Random random(1);
  for (uint64_t number = 0; number < count; ++number) {
    file << fmt::format(
        R"({{"id":"{}","customer":"{}","region":"region-{:02}","price":{}.{:02},"quantity":{},)"
        R"("address":{{"city":"City {:04}","zip":{}}},"tags":["new","gift"],"note":"{:016x}"}})"
        "\n",
        key_of(number), customer_of(number), random.below(20), random.below(1000), random.below(100),
        1 + random.below(9), random.below(5000), 10'000 + random.below(90'000), random.next());
  }
}

inline double median(std::vector<double> samples) {
  std::ranges::sort(samples);
  return samples[samples.size() / 2];
}

inline double peak_megabytes(pid_t process) {
  std::ifstream status(fmt::format("/proc/{}/status", process));
  double kilobytes = 0;
  for (std::string word; status >> word;) {
    // Until it has run its program, a child is a copy of this process, with all of its memory.
    if (word == "Name:" && status >> word && word == program_invocation_short_name) return 0;
    if (word == "VmHWM:") status >> kilobytes;
  }
  return kilobytes * 1024 / 1e6;
}

struct Cost {
  double seconds = 0;
  double megabytes = 0;
  std::string output;
};

inline Cost cost_of(Cluster& cluster, Words command) {
  command.insert(command.end(), {"--node", cluster[0].address()});
  const Stopwatch watch;
  Job& job = cluster.start(command);
  Cost cost;
  for (; !job.child.exit_code(); std::this_thread::sleep_for(2ms))
    cost.megabytes = std::max(cost.megabytes, peak_megabytes(job.child.pid()));
  cost.seconds = watch.seconds();
  REQUIRE_MESSAGE(job.child.exit_code() == 0, job.err());
  cost.output = job.out();
  return cost;
}

inline Cost import_documents(Cluster& cluster, uint64_t count) {
  write_documents(cluster, count);
  return cost_of(cluster, {"import", "orders.jsonl", "--key-field", "id"});
}

inline void print_rate(std::string_view title, uint64_t count, const Cost& cost) {
  fmt::print("{}: {} documents in {:.2f} s, {:.0f} a second, with at most {:.1f} MB in the CLI\n", title,
             count, cost.seconds, static_cast<double>(count) / cost.seconds, cost.megabytes);
}

}  // namespace gyre::test::orders
