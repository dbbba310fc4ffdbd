#include "cli/demo/stage.h"

#include <algorithm>
#include <future>

#include <fmt/core.h>

#include "base/text.h"
#include "cli/failure.h"
#include "cli/follower.h"
#include "cli/output.h"

namespace gyre::cli {
namespace {

constexpr Duration kPatience = 2min;
// Slow enough to watch. Beside clients, a peer uses only a part of it.
constexpr const char* kTransferRate = "400KB";

}  // namespace

Stage::Stage(const DemoOptions& options, Duration evict_after)
    : fleet_(options.port, options.peers,
             {"--evict-after", format_duration(evict_after), "--transfer-rate", kTransferRate}),
      observer_([this] { return fleet_.send(observer_client_, kPoll); }) {
  if (!Terminal::available()) return;
  view_.emplace();
  look().keys = {{"q", "quit"}};
}

void Stage::open() {
  announce("Starting the peers, each a process of its own.");
  await_calm();
  formed_ = true;
  observer_.forget_events();
  tell(fmt::format("{} peers have formed a cluster", scene_.rows.size()));
  announce(fmt::format("Storing {} keys, with three copies of each.", format_count(Workload::kKeys)));
  perform(&Workload::load);
  traffic_ = std::jthread([this](const std::stop_token& stop) { workload_.run(stop); });
}

void Stage::verify() {
  traffic_ = {};
  perform(&Workload::verify);
}

std::string Stage::tick() {
  fleet_.check();
  scene_ = observer_.scene();
  // The comings and goings of the start are no news.
  if (!formed_) {
    scene_.events.clear();
    scene_.trouble.clear();
  }
  if (view_) {
    look().footnote = fmt::format("{} of {} failed", format_count(workload_.failures),
                                  counted(workload_.requests, "request", "requests"));
    if (auto keys = view_->show(scene_)) return *keys;
    throw Quit();
  }
  for (const Event& event : scene_.events) {
    if (event.time > printed_until_) print(fmt::format("    {}\n", legible(event.text)));
  }
  if (!scene_.events.empty()) printed_until_ = scene_.events.back().time;
  std::this_thread::sleep_for(kFrameTime);
  if (interrupted()) throw Quit();
  return "";
}

void Stage::await(std::string_view what, const std::function<bool()>& done) {
  const Instant deadline = steady_now() + kPatience;
  do {
    if (steady_now() > deadline) throw Failure(Outcome::failed, fmt::format("gave up waiting for {}", what));
    tick();
  } while (!done());
}

void Stage::await_calm() {
  await("the cluster to settle", [&] {
    const auto is_well = [&](const PeerRow& row) {
      return row.liveness == Liveness::alive && row.role == Role::member && fleet_.runs(row.address);
    };
    return scene_.status && scene_.status->settled && scene_.rows.size() == fleet_.running() &&
           std::ranges::all_of(scene_.rows, is_well);
  });
}

void Stage::linger(Duration time) {
  const Instant end = steady_now() + time;
  while (view_ && steady_now() < end) tick();
}

void Stage::announce(const std::string& caption) {
  if (view_) {
    look().caption = caption;
  } else {
    print(caption + '\n');
  }
}

void Stage::retire(const Address& peer) {
  if (std::ranges::count(fleet_.serving(), peer) == 0) throw std::invalid_argument(peer + " is not running");
  errand_ = std::jthread([this, peer] {
    const Reply reply = Client({peer}).send({.action = Leave{}});
    if (reply.outcome != Outcome::done) tell(reply.error, kBad);
  });
}

void Stage::perform(void (Workload::*task)(const std::stop_token&)) {
  std::packaged_task<void(std::stop_token)> job(std::bind_front(task, &workload_));
  std::future<void> result = job.get_future();
  errand_ = std::jthread(std::move(job));
  await("the sample data", [&] { return result.wait_for(0s) == std::future_status::ready; });
  result.get();
}

}  // namespace gyre::cli
