#include <fstream>

#include <fmt/format.h>
#include <sys/wait.h>

#include "base/text.h"
#include "bench/load/ways.h"

namespace gyre::test::load {
namespace {

// The order's program, which must succeed.
Ran run_program(const Run& run, const ScratchDirectory& scratch, Words words, std::string_view input) {
  words.insert(words.begin(), run.order.path);
  const cli::Launch launch{.words = std::move(words),
                           .input = scratch.path() / "in",
                           .output = scratch.path() / "out",
                           .errors = scratch.path() / "err"};
  // Truncating a file that has data would have ext4 write it out.
  for (const auto& path : {launch.input, launch.output, launch.errors}) std::filesystem::remove(path);
  std::ofstream(launch.input) << input;
  cli::Child child(launch);
  siginfo_t end{};
  REQUIRE(waitid(P_PID, static_cast<id_t>(child.pid()), &end, WEXITED | WNOWAIT) == 0);
  Ran ran{*child.exit_code(), cli::read_file(launch.output), cli::read_file(launch.errors)};
  REQUIRE_MESSAGE(ran.code == 0, ran.err);
  return ran;
}

Words gyre_words(const Run& run, const Step& step) {
  const std::string key = run.key(step);
  const auto for_record = [&](Words words) {
    if (run.order.sorted) words.push_back(fmt::format("--sort={}", step.record));
    if (run.order.siblings > 1) words.emplace_back("--json");
    return words;
  };
  switch (step.verb) {
    case Verb::get:
      return for_record({"get", key});
    case Verb::put:
      return for_record({"put", key});
    case Verb::put_expiring:
      return for_record({"put", key, "--ttl=1h"});
    case Verb::put_if_absent:
      return for_record({"put", key, "--if-absent"});
    case Verb::increment:
      return for_record({"incr", key});
    case Verb::erase:
      return for_record({"delete", key});
    case Verb::walk:
      return {"scan", "--limit", std::to_string(run.order.page), "--cursor", run.cursor()};
    case Verb::scan_range:
      return {"scan", "--from", key, "--limit", std::to_string(kGroup)};
    case Verb::scan_key:
      return {"scan", key};
    case Verb::query:
      return {"query", "--where", "customer=" + run.data.customer(step.record)};
    case Verb::aggregate:
      break;
  }
  return {"aggregate",         "--where",     fmt::format("price<{}", kCheapPrice),
          "--group-by=region", "--sum=price", "--json"};
}

}  // namespace

void through_cli(Run& run) {
  const ScratchDirectory scratch;
  for (Round round; run.begin(round); run.end(round)) {
    const Step& step = round.steps[0];
    Words words = gyre_words(run, step);
    words.insert(words.end(), {"--table", run.order.table, "--node", std::to_string(run.order.ports[0])});
    const Ran ran = run_program(run, scratch, words, stores(step.verb) ? run.data.value(step.record) : "");
    run.check_text(step, ran.out, text_after(ran.err, "--cursor ", '\n'));
  }
}

// The commands go to its standard input, so that WAIT comes on the connection that wrote.
void through_valkey_cli(Run& run) {
  const ScratchDirectory scratch;
  for (Round round; run.begin(round); run.end(round)) {
    const Step& step = round.steps[0];
    std::string script;
    spell_for_redis(run, step, [&](std::span<const std::string_view> words) {
      script = fmt::format("'{}'\n{}", fmt::join(words, "' '"), writes(step.verb) ? "WAIT 1 0\n" : "");
    });
    const Words lines =
        lines_of(run_program(run, scratch, {"-p", std::to_string(run.order.ports[0])}, script).out);
    REQUIRE(lines.size() == (writes(step.verb) ? 2 : 1));
    if (writes(step.verb)) {
      const bool applied = stores(step.verb) ? lines[0] == "OK" : leading_number(lines[0]) > 0;
      if (!applied || leading_number(lines[1]) == 0) FAIL("the replies are ", printable(listed(lines)));
    } else {
      run.check_text(step, lines[0]);
    }
  }
}

}  // namespace gyre::test::load
