#include "tests/sim/machine.h"

#include <algorithm>
#include <array>
#include <utility>

#include "tests/sim/cluster.h"
#include "wire/framing.h"

namespace gyre::sim {

void Machine::start() {
  if (up()) return;
  has_left_ = false;
  disk_ = std::make_unique<MemoryDisk>(platter, [this](std::function<void()> done) {
    later(cluster_.random.between(50us, longest_sync), std::move(done));
  });
  peer_ = std::make_unique<Peer>(config, static_cast<Host&>(*this), *disk_, cluster_.random.next());
  config.hints = {};
  cluster_.network.came_up(*this);
  run([] {});
  await_tick();
}

void Machine::kill(bool silent) {
  if (!up()) return;
  ++life_;
  disk_->cut_power(cluster_.random);
  peer_.reset();
  disk_.reset();
  paused_ = flush_due_ = false;
  deferred_.clear();
  while (!waiting_.empty()) {
    const auto& [request, waiting] = *waiting_.begin();
    answer(request,
           Reply::failure(waiting.writes ? Outcome::unknown : Outcome::unavailable, "the peer died"));
  }
  cluster_.network.went_down(address(), silent);
}

void Machine::wipe() {
  kill();
  platter = {};
  lost_data_ = true;
}

bool Machine::has_hints() const { return context().store.digest(whole_table(TableId::hints)).entries > 0; }

void Machine::resume() {
  paused_ = false;
  for (std::function<void()>& task : std::exchange(deferred_, {})) later(0us, std::move(task));
}

void Machine::later(Duration delay, std::function<void()> task) {
  cluster_.scheduler.after(delay, [this, life = life_, task = std::move(task)] {
    if (life == life_) run(task);
  });
}

// The flush comes a little later, so that events gather into batches as they do in the real loop.
void Machine::run(const std::function<void()>& task) {
  if (paused_) return deferred_.push_back(task);
  task();
  if (std::exchange(flush_due_, true)) return;
  cluster_.scheduler.after(cluster_.random.between(0us, 100us), [this, life = life_] {
    if (life != life_) return;
    flush_due_ = false;
    if (!paused_) peer_->flush();
  });
}

void Machine::await_tick() {
  later(kTickInterval + cluster_.random.between(0us, 1ms), [this] {
    peer_->tick();
    await_tick();
  });
}

void Machine::submit(Request request, ReplyTo reply_to) {
  const uint64_t number = ++requests_;
  waiting_[number] = {request.writes(), std::move(reply_to)};
  if (!up()) return answer(number, Reply::failure(Outcome::unavailable, "the peer is down"));
  run([this, number, request = std::move(request)] {
    peer_->submit(Request(request), [this, number](Reply&& reply) { answer(number, std::move(reply)); });
  });
}

void Machine::answer(uint64_t request, Reply reply) {
  cluster_.scheduler.after(10us, [reply_to = std::move(waiting_.extract(request).mapped().reply_to),
                                  reply = std::move(reply)]() mutable { reply_to(std::move(reply)); });
}

void Machine::receive(const Address& from, const std::shared_ptr<const std::string>& frame) {
  run([this, from, frame] { peer_->receive(from, std::string_view(*frame).substr(kFrameHeaderBytes)); });
}

void Machine::link_failed(const Address& address) {
  if (up()) later(200us, [this, address] { peer_->link_failed(address); });
}

Instant Machine::now() const { return cluster_.scheduler.now(); }

WallTime Machine::wall_time() const {
  return WallTime(std::chrono::years(57)) + now().time_since_epoch() + clock_error;
}

void Machine::send(const Address& to, Lane lane, std::string_view frame) {
  cluster_.network.send({address(), to, lane, std::make_shared<const std::string>(frame)});
}

void Machine::log(Severity, std::string_view line) {
  log_.emplace_back(line);
  cluster_.narrate(fmt::format("{}: {}", address(), line));
}

bool Machine::logged(std::string_view words) const {
  return std::ranges::any_of(log_,
                             [&](const std::string& line) { return line.find(words) != std::string::npos; });
}

void Machine::retire(Ending ending, SharedState last) {
  static constexpr std::array kNames{"left", "dismissed", "cast out", "rolled back", "damaged"};
  log(Severity::info, kNames.at(static_cast<size_t>(ending)));
  lost_data_ = lost_data_ ||
               (ending != Ending::left && (context().store.digest(shared_keys()).entries > 0 || has_hints()));
  cluster_.scheduler.after(0us, [this, life = life_, ending, last = std::move(last)] {
    if (life != life_) return;
    if (ending == Ending::cast_out) config.hints = peer_->hints();
    kill();
    platter = {.full = platter.full};
    config.former = last;
    config.replace.clear();
    has_left_ = ending <= Ending::dismissed;
    if (!has_left_) start();
  });
}

}  // namespace gyre::sim
