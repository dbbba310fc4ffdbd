#include "cli/compact.h"

#include <algorithm>
#include <random>
#include <thread>
#include <utility>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "cli/failure.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "present/json.h"
#include "present/overview.h"

namespace gyre::cli {
namespace {

uint64_t tombstones_in(const Status& status) {
  uint64_t sum = 0;
  for (const Report* report : status.reports()) sum += report->remains;
  return sum;
}

bool purge_can_run(const Status& status) {
  return !status.state->move && std::ranges::none_of(status.peers, [](const PeerStatus& peer) {
    return peer.liveness == Liveness::dead || !peer.report.disk_fault.empty();
  });
}

// Writes go on meanwhile, so files can also grow.
uint64_t freed_by(const Compaction& compaction) {
  return compaction.bytes_before - std::min(compaction.bytes_before, compaction.bytes_after);
}

class CompactionTour {
 public:
  explicit CompactionTour(CommonOptions options)
      : options_(std::move(options)), patience_(std::exchange(options_.timeout, std::nullopt)) {}

  // Returns the members to compact.
  std::vector<Address> await_purge(bool may_wait) {
    Session session(options_);
    Status status = session.inspect();
    const Epoch began_in = status.state->epoch;
    for (;; status = session.inspect()) {
      // Under a steady stream of deletes there are always newer ones.
      const bool purged = status.state->purge.horizon > began_in &&
                          std::ranges::all_of(status.reports(), [&](const Report* report) {
                            return report->epoch >= status.state->epoch;
                          });
      unpurged_ = purged ? 0 : tombstones_in(status);
      if (unpurged_ == 0 || !may_wait || !purge_can_run(status)) return addresses_to_ask(status);
      pause(fmt::format("waiting for the purge of {}", counted(unpurged_, "tombstone", "tombstones")),
            status.notes);
    }
  }

  void compact(const Address& member) {
    CommonOptions only = options_;
    only.nodes = {member};
    Session session(std::move(only));
    for (const Compact request{std::random_device()()};;) {
      const Reply reply = session.send(request);
      if (reply.outcome != Outcome::done) return note_failure(member, reply);
      const auto& compaction = result_of<Compaction>(reply);
      if (compaction.done) return note_success(member, compaction);
      pause(fmt::format("compacting {}, {}", member, progress_.bar(compaction.progress)));
    }
  }

  void conclude() const {
    progress_.clear();
    if (options_.json) {
      print(json_line({{"peers", peers_}, {"bytes_freed", freed_}, {"unpurged_tombstones", unpurged_}}));
    } else {
      print(fmt::format("Freed {} on {}.\n", format_bytes(freed_),
                        counted(peers_.size() - failures_, "peer", "peers")));
      if (unpurged_ > 0) {
        remark(
            fmt::format("{} not yet purged. Compact again once every member is alive and no move is running.",
                        counted(unpurged_, "tombstone was", "tombstones were")));
      }
    }
    if (failures_ > 0)
      throw Failure(worst_, fmt::format("{} not compacted.", counted(failures_, "peer was", "peers were")));
  }

 private:
  void pause(const std::string& doing, const std::vector<std::string>& reasons = {}) {
    if (patience_ && steady_now() - began_at_ > *patience_) {
      throw Failure(Outcome::unavailable,
                    fmt::format("stopped after {}, while {}. Give a longer --timeout, or none.",
                                format_duration(*patience_), doing));
    }
    progress_.show(doing, reasons);
    std::this_thread::sleep_for(kPollInterval);
  }

  void note_success(const Address& member, const Compaction& compaction) {
    freed_ += freed_by(compaction);
    peers_.push_back({{"address", member},
                      {"bytes_before", compaction.bytes_before},
                      {"bytes_after", compaction.bytes_after}});
    say(fmt::format("{}  {} -> {}", member, format_bytes(compaction.bytes_before),
                    format_bytes(compaction.bytes_after)));
  }

  void note_failure(const Address& member, const Reply& reply) {
    ++failures_;
    if (worst_ != Outcome::failed) worst_ = reply.outcome;
    peers_.push_back({{"address", member}, {"error", reply.error}});
    say(fmt::format("{}  not compacted: {}", member, reply.error));
  }

  void say(const std::string& line) const {
    progress_.clear();
    if (!options_.json) print(one_line(line) + "\n");
  }

  CommonOptions options_;
  std::optional<Duration> patience_;
  Instant began_at_ = steady_now();
  Progress progress_;
  Json peers_ = Json::array();
  uint64_t freed_ = 0;
  uint64_t unpurged_ = 0;
  size_t failures_ = 0;
  Outcome worst_ = Outcome::unavailable;
};

}  // namespace

void run_compact(const CommonOptions& options, bool may_wait_for_purge) {
  CompactionTour tour(options);
  for (const Address& member : tour.await_purge(may_wait_for_purge)) tour.compact(member);
  tour.conclude();
}

}  // namespace gyre::cli
