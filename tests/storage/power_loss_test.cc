// One life of a store is run over and over, with a fault that begins at each of its system calls in turn.
// The power is cut, in thought, before calls along the way, and each image that is left must recover.
#include <algorithm>
#include <iterator>
#include <tuple>

#include <doctest/doctest.h>

#include "base/scratch_directory.h"
#include "tests/storage/disk_rig.h"
#include "tests/storage/interposer.h"
#include "tests/storage/store_rig.h"

namespace gyre {
namespace {

namespace fs = std::filesystem;

constexpr size_t kBatches = 24;
constexpr size_t kWritesInBatch = 4;

const Script& script() {
  static const Script script(24, 200);
  return script;
}

struct PowerCut {
  size_t call;
  Image image;
  size_t acknowledged;
  size_t written;
};

// What is wrong with the store after the cut, or nothing.
std::string recover(const PowerCut& cut) {
  static const ScratchDirectory scratch(scratch_parent());
  const Path directory = scratch.path() / "image";
  write_image(directory, cut.image);
  try {
    std::optional<StoreRig> rig(std::in_place, directory / "store", script());
    if (!rig->holds(cut.acknowledged, cut.written)) return "it has the wrong contents";
    if (rig->write(2) || rig->drain() || rig->write(1)) return "it takes no writes";
    const size_t written = rig->written();
    return rig.emplace(directory / "store", script()).holds(written, written) ? "" : "it loses later writes";
  } catch (const StorageError& error) {
    return error.what();
  }
}

struct Plan {
  Fault fault = Fault::none;
  size_t from_call = 0;
  bool restarts = false;  // Instead of trying again.
  Sync ignored = Sync::none;
  bool compacts = false;
};

// Creation, appends to new and recycled segments, checkpoints, and reopening with and without a log to
// replay. Or a shorter life, with a compaction in it.
class Life {
 public:
  explicit Life(const Plan& plan) : plan_(plan), random_(plan.from_call) {
    Interposer& interposer = interposer_.emplace(scratch_.path());
    interposer.ignored = plan.ignored;
    interposer.before_call = [this] { before_call(); };
    open();
    for (size_t batch = 1; batch <= (plan.compacts ? 6 : kBatches) && !has_outlived_fault(); ++batch) {
      overcome(rig_->write(kWritesInBatch));
      if (batch % 11 == 0) overcome(rig_->drain());
      if (plan.compacts && batch == 4) compact();
      if (batch == 5 || batch == 11) open();
    }
    cut_power(0);
    rig_.reset();
    interposer_.reset();
  }

  size_t calls() const { return calls_; }
  size_t calls_before_compaction() const { return calls_before_compaction_; }
  size_t failures() const { return failures_; }

  // The first that any power cut leaves, or nothing.
  std::string problem() const {
    for (const PowerCut& cut : cuts_) {
      const std::string problem = recover(cut);
      if (!problem.empty()) return fmt::format("after a power cut at call {}: {}", cut.call, problem);
    }
    return {};
  }

 private:
  static constexpr size_t kCallsAfterFault = 25;

  bool has_outlived_fault() const { return healed_at_ && calls_ > *healed_at_ + kCallsAfterFault; }

  void before_call() {
    if (plan_.fault == Fault::none) {
      for (const double survival : {0.0, 0.3, 0.7, 0.95, 1.0}) cut_power(survival);
    } else if (calls_ > plan_.from_call && random_.chance(0.03)) {
      cut_power(0.5);
    }
    if (calls_++ == plan_.from_call) interposer_->fault = plan_.fault;
  }

  void cut_power(double survival) {
    note_progress();
    PowerCut cut{calls_, interposer_->after_power_loss(random_, survival), acknowledged_, written_};
    if (cuts_.empty() || cuts_.back().image != cut.image || cuts_.back().acknowledged != cut.acknowledged) {
      cuts_.push_back(std::move(cut));
    }
  }

  void note_progress() {
    if (!rig_) return;
    acknowledged_ = std::max(acknowledged_, rig_->acknowledged());
    written_ = std::max(written_, rig_->written());
  }

  void heal() {
    ++failures_;
    interposer_->fault = Fault::none;
    healed_at_ = calls_;
  }

  void close() {
    note_progress();
    const std::unique_ptr<StoreRig> closing = std::move(rig_);
  }

  // What a store shows on opening counts as acknowledged from then on.
  void open() {
    close();
    try {
      rig_ = std::make_unique<StoreRig>(directory_, script());
    } catch (const StorageError& error) {
      CHECK(dynamic_cast<const DamageError*>(&error) == nullptr);
      check_text(error.what());
      heal();
      rig_ = std::make_unique<StoreRig>(directory_, script());
    }
    REQUIRE(rig_->holds(acknowledged_, written_));
  }

  void overcome(const Disk::Failure& failure) {
    if (!failure) return;
    check_text(*failure);
    if (plan_.restarts) {
      close();
      heal();
      open();
    } else {
      REQUIRE(rig_->retry());
      const auto before = resources();
      REQUIRE(rig_->retry());
      CHECK(resources() == before);
      CHECK(rig_->holds(rig_->acknowledged(), rig_->acknowledged()));
      heal();
      REQUIRE_FALSE(rig_->retry());
      CHECK(rig_->acknowledged() == rig_->written());
    }
    cut_power(0);
  }

  // Its own failure leaves the store as it was, and the fault then goes on to meet other work.
  void compact() {
    calls_before_compaction_ = calls_;
    const Disk::Failure fault = rig_->compact();
    const Disk::Failure failure = rig_->compacting().failure;
    REQUIRE_FALSE(rig_->compacting().running);
    if (failure) check_text(*failure);
    failures_ += failure && !fault ? 1 : 0;
    if (plan_.fault != Fault::killing) CHECK_FALSE(exists(directory_ / "copy.mdb"));
    overcome(fault);
    // The old file may still have the name on the disk, which shows only once the log that it needs is
    // reused.
    for (int round = 0; failure && plan_.fault == Fault::syncs && round < 3; ++round) {
      overcome(rig_->write(3 * kWritesInBatch));
      overcome(rig_->drain());
    }
  }

  void check_text(const std::string& failure) const {
    CAPTURE(failure);
    REQUIRE(interposer_->fault != Fault::none);
    CHECK(failure.starts_with(scratch_.path().string()));
    CHECK((failure.ends_with("No space left on device") || failure.ends_with("Input/output error")));
  }

  // Descriptors, files and their bytes.
  std::tuple<ptrdiff_t, size_t, size_t> resources() const {
    const Image image = read_image(directory_);
    size_t bytes = 0;
    for (const auto& [path, file] : image) bytes += file ? file->size() : 0;
    return {std::distance(fs::directory_iterator("/proc/self/fd"), {}), image.size(), bytes};
  }

  const Plan plan_;
  Random random_;
  const ScratchDirectory scratch_{scratch_parent()};
  const Path directory_ = scratch_.path() / "store";
  size_t calls_ = 0;
  size_t calls_before_compaction_ = 0;
  size_t failures_ = 0;
  std::optional<size_t> healed_at_;
  size_t acknowledged_ = 0;
  size_t written_ = 0;
  std::vector<PowerCut> cuts_;
  std::optional<Interposer> interposer_;
  std::unique_ptr<StoreRig> rig_;
};

void check_fault_at_every_call(Fault fault, bool restarts, bool compacts = false) {
  const Life untroubled({.compacts = compacts});
  const size_t first = untroubled.calls_before_compaction();
  size_t failures = 0;
  for (size_t call = first; call < untroubled.calls(); ++call) {
    CAPTURE(call);
    const Life life({.fault = fault, .from_call = call, .restarts = restarts, .compacts = compacts});
    REQUIRE(life.problem() == "");
    failures += life.failures();
  }
  CHECK(failures > (untroubled.calls() - first) * 9 / 10);
}

TEST_CASE("power may fail at any call, and every acknowledged write is recovered") {
  CHECK(Life({}).problem() == "");
}

TEST_CASE("a disk that ignores any one kind of sync is found out") {
  for (const Sync sync : {Sync::of_log, Sync::of_map, Sync::of_directory, Sync::write_through}) {
    CAPTURE(sync);
    CHECK(Life({.ignored = sync}).problem() != "");
  }
}

TEST_CASE("the disk may fill at any call, and writing resumes once there is room") {
  check_fault_at_every_call(Fault::full, false);
}

TEST_CASE("syncs may fail from any call on, and what they left is written again") {
  check_fault_at_every_call(Fault::syncs, false);
}

TEST_CASE("a process that starts after a failed sync does not trust the page cache") {
  check_fault_at_every_call(Fault::syncs, true);
}

TEST_CASE("a process may be killed at any call, and the power fail after the next has started") {
  check_fault_at_every_call(Fault::killing, true);
}

TEST_CASE("a compaction may meet a power cut, a full disk, failing syncs or a kill at any call") {
  CHECK(Life({.compacts = true}).problem() == "");
  check_fault_at_every_call(Fault::full, false, true);
  check_fault_at_every_call(Fault::syncs, false, true);
  check_fault_at_every_call(Fault::killing, true, true);
}

TEST_CASE("a store opens on a full disk, and can be read") {
  const ScratchDirectory scratch(scratch_parent());
  Interposer interposer(scratch.path());
  REQUIRE_FALSE(StoreRig(scratch.path() / "store", script()).write(10));
  interposer.fault = Fault::full;
  StoreRig rig(scratch.path() / "store", script());
  CHECK(rig.holds(10, 10));
  CHECK(rig.write(1).value_or("").ends_with("No space left on device"));
}

}  // namespace
}  // namespace gyre
