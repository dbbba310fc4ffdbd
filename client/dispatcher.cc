#include "client/dispatcher.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "wire/subject.h"

namespace gyre::client {
namespace {

// On the ring, a peer that is silent for this long is avoided until it is heard again.
constexpr Duration kPatience = 300ms;
constexpr Duration kUpkeepPatience = 1s;
// However many given peers are left to try, each gets this long to accept a connection.
constexpr Duration kLeastTimeToConnect = 1s;
// A line that was heard this recently is used without first looking whether it has closed.
constexpr Duration kJustHeard = 100us;
constexpr Duration kCalmRefreshInterval = 2s;
constexpr Duration kRefreshInterval = 250ms;
// On the ring, so that the writes that are stuck with a silent peer leave room for the others.
constexpr size_t kMaxSentToOne = Dispatcher::kMaxCalls / 2;
// Once this many peers have said "not applied", the fault is the cluster's and not theirs.
constexpr size_t kMaxRefusals = 3;

constexpr std::string_view kTimedOut = "no answer in time";
constexpr std::string_view kHungUp = "this client hung up";

CallPtr take_front(std::deque<CallPtr>& calls) {
  CallPtr call = std::move(calls.front());
  calls.pop_front();
  return call;
}

Reply unreachable(std::vector<std::string> causes, bool denied) {
  constexpr size_t kMostCauses = 3;
  if (causes.empty()) causes.emplace_back("any peer");
  if (const size_t count = causes.size(); count > kMostCauses + 1) {
    causes.resize(kMostCauses);
    causes.push_back(fmt::format("{} more", count - kMostCauses));
  }
  if (denied)
    return Reply::failure(Outcome::not_allowed, fmt::format("cannot use {}", fmt::join(causes, " or ")));
  return Reply::failure(Outcome::unavailable,
                        fmt::format("cannot reach {}. Start a peer with `gyre node`, or give the address of "
                                    "one that is running.",
                                    fmt::join(causes, " or ")));
}

std::string diagnosis(const Line& line, std::string_view cause) {
  const bool mute = line.state() == Line::State::greeting;
  return fmt::format("{}{}", cause, mute ? ", so it is stuck or is not a Gyre peer" : "");
}

}  // namespace

Dispatcher::Dispatcher(Wires& wires, const std::vector<Address>& peers, Routing routing, std::string token)
    : wires_(wires), token_(std::move(token)), guide_(routing) {
  set_peers(peers);
}

void Dispatcher::submit(Request request, OnReply on_reply) {
  if (!on_reply) on_reply = [](Reply&&) {};
  ++pending_;
  pending_bytes_ += request.bytes();
  waiting_.push_back(std::make_unique<Call>(std::move(request), std::move(on_reply)));
}

void Dispatcher::advance() {
  now_ = wires_.now();
  if (now_ >= next_check_) {
    next_check_ = now_ + kCheckInterval;
    for (LineId id = 0; id < lines_.size(); ++id) check(id);
    if (guide_.follows_ring() && pending_ > 0 && !shut_) keep_up();
  }
  for (ContactId id = 0; id < guide_.size(); ++id) {
    guide_[id].load = lines_[id * kLanes + records].calls();
    guide_[id].gathered = 0;
  }
  while (true) {
    if (!ready_.empty()) {
      route(take_front(ready_));
    } else if (!waiting_.empty() && admitted_ < kMaxCalls && admitted_bytes_ < kMaxBytes) {
      admit(take_front(waiting_));
    } else {
      break;
    }
  }
  for (LineId id = 0; id < lines_.size(); ++id) flush(id);
}

bool Dispatcher::deliver() {
  if (finished_.empty()) return false;
  const CallPtr call = take_front(finished_);
  --pending_;
  pending_bytes_ -= call->request.bytes();
  last_peer_ = call->answered_by;
  call->on_reply(std::move(call->reply));
  return true;
}

bool Dispatcher::busy() const { return std::ranges::any_of(lines_, &Line::waiting); }

void Dispatcher::admit(CallPtr call) {
  ++admitted_;
  admitted_bytes_ += call->request.bytes();
  std::optional<std::string> fault = call->request.fault();
  if (!fault && guide_.follows_ring() && call->request.concerns_one_peer())
    fault = "this request concerns one peer, so send it with Routing::given and that peer's address";
  if (fault) {
    call->reply = Reply::failure(Outcome::bad_request, std::move(*fault));
    return finish(std::move(call));
  }
  if (call->request.key() != nullptr) {
    call->subject = subject_of(call->request);
    if (Call* ahead = std::exchange(last_of_subject_[*call->subject], call.get())) {
      ahead->behind = std::move(call);
      return;
    }
  }
  start(std::move(call));
}

void Dispatcher::start(CallPtr call) {
  call->deadline = now_ + call->request.timeout + kGrace;
  call->patience = call->on_reply ? kPatience : kUpkeepPatience;
  ready_.push_back(std::move(call));
}

LineId Dispatcher::line_for(ContactId contact, const Call& call) const {
  if (!call.on_reply) return contact * kLanes + upkeep;
  return contact * kLanes + (call.subject || !guide_.follows_ring() ? records : others);
}

void Dispatcher::route(CallPtr call) {
  const std::optional<ContactId> to =
      now_ < call->deadline && !shut_ ? guide_.choose(call->request, call->tried) : std::nullopt;
  if (!to) {
    if (!call->answered_by) {
      call->reply = shut_ ? Reply::failure(Outcome::unavailable, "not applied: the client has been closed")
                          : unreachable(std::move(call->causes), call->denied);
    }
    return finish(std::move(call));
  }
  if (!guide_.follows_ring()) {
    const auto left = std::max<int64_t>(std::ssize(guide_.given()) - std::ssize(call->tried), 1);
    call->patience = std::max((call->deadline - now_) / left, kLeastTimeToConnect);
  }
  const LineId id = line_for(*to, *call);
  open(id);
  lines_[id].add(std::move(call), now_);
  guide_.use(*to);
}

void Dispatcher::open(LineId id) {
  Line& line = lines_[id];
  const bool idle = line.state() == Line::State::open && !line.waiting();
  if (idle && now_ - line.silent_since() > kJustHeard && !wires_.intact(id)) hang_up(id, kHungUp);
  if (line.state() != Line::State::closed) return;
  line.dialled(now_);
  wires_.dial(id, guide_[contact_of(id)].address);
}

void Dispatcher::flush(LineId id) {
  Line& line = lines_[id];
  while (line.waiting()) {
    const std::string_view output = line.output(now_, guide_.follows_ring() ? kMaxSentToOne : kMaxCalls);
    if (output.empty()) return;
    const size_t written = wires_.write(id, output);
    line.wrote(written);
    if (written < output.size()) return;
  }
}

void Dispatcher::on_input(LineId line, std::string_view bytes) {
  now_ = wires_.now();
  const ContactId from = contact_of(line);
  const auto fault = lines_[line].hear(
      bytes, now_, [&](CallPtr call, Reply&& reply) { answered(from, std::move(call), std::move(reply)); });
  if (fault) {
    guide_.blame(from);
    hang_up(line, fault->cause, fault->denied);
  } else if (lines_[line].state() == Line::State::open) {
    guide_[from].troubled = false;
  }
}

void Dispatcher::on_failure(LineId line, std::string_view cause) {
  now_ = wires_.now();
  guide_.blame(contact_of(line));
  hang_up(line, diagnosis(lines_[line], cause));
}

void Dispatcher::on_mistrust(LineId line, std::string_view cause) {
  now_ = wires_.now();
  guide_.blame(contact_of(line));
  hang_up(line, cause, /*denied=*/true);
}

void Dispatcher::answered(ContactId by, CallPtr call, Reply&& reply) {
  call->reply = std::move(reply);
  call->answered_by = by;
  if (const auto* status = std::get_if<Status>(&call->reply.result)) {
    guide_.learn(*status);
    lines_.resize(guide_.size() * kLanes);
  }
  if (call->reply.outcome == Outcome::unavailable && guide_.follows_ring()) {
    call->tried.push_back(by);
    const size_t refusals = call->tried.size() - call->causes.size();
    if (refusals < kMaxRefusals && now_ + kGrace < call->deadline) return ready_.push_back(std::move(call));
  }
  finish(std::move(call));
}

void Dispatcher::fail_over(ContactId from, Line::Withdrawn withdrawn, std::string_view cause) {
  Call& call = *withdrawn.call;
  call.tried.push_back(from);
  call.causes.push_back(fmt::format("{} ({})", guide_[from].address, cause));
  if (!withdrawn.may_arrive || !call.request.writes()) return ready_.push_back(std::move(withdrawn.call));
  call.answered_by.reset();
  call.reply = Reply::failure(
      Outcome::unknown,
      fmt::format("the request went to {}, so it may or may not be applied. Look before you repeat it.",
                  call.causes.back()));
  finish(std::move(withdrawn.call));
}

void Dispatcher::finish(CallPtr call) {
  if (!call->on_reply) {
    refreshing_ = false;
    refreshed_at_ = now_;
    return;
  }
  --admitted_;
  admitted_bytes_ -= call->request.bytes();
  if (call->behind) {
    start(std::move(call->behind));
  } else if (call->subject) {
    last_of_subject_.erase(*call->subject);
  }
  finished_.push_back(std::move(call));
}

void Dispatcher::hang_up(LineId id, std::string_view cause, bool denied) {
  if (lines_[id].state() == Line::State::closed) return;
  wires_.hang_up(id);
  for (Line::Withdrawn& each : lines_[id].close()) {
    each.call->denied = each.call->denied || denied;
    fail_over(contact_of(id), std::move(each), cause);
  }
}

void Dispatcher::hang_up_on(ContactId contact) {
  for (size_t lane = 0; lane < kLanes; ++lane) hang_up(contact * kLanes + lane, kHungUp);
}

// A query may rightly take long, so there only the cluster can tell that its peer has stopped.
bool Dispatcher::silence_is_suspect(LineId id) {
  if (lines_[id].state() != Line::State::open) return true;
  return guide_.follows_ring() && (id % kLanes != others || !guide_[contact_of(id)].alive);
}

bool Dispatcher::should_leave(LineId id, const Call& call, bool sent) {
  if (now_ >= call.deadline) return true;
  if (now_ < std::max(call.since, lines_[id].silent_since()) + call.patience) return false;
  if (!silence_is_suspect(id) || (sent && call.request.writes())) return false;
  if (!guide_.follows_ring()) return true;
  const std::optional<ContactId> other = guide_.choose(call.request, call.tried);
  return other && guide_[*other].doubt() < guide_[contact_of(id)].doubt();
}

void Dispatcher::check(LineId id) {
  Line& line = lines_[id];
  const ContactId contact = contact_of(id);
  if (!line.waiting()) {
    if (!guide_.lists(contact)) hang_up(id, kHungUp);
    return;
  }
  const bool overdue = now_ - line.silent_since() >= (id % kLanes == upkeep ? kUpkeepPatience : kPatience);
  if (overdue && guide_.follows_ring() && silence_is_suspect(id)) guide_.blame(contact);
  if (overdue && line.calls() == 0) return hang_up(id, kTimedOut);

  const std::string cause = diagnosis(line, kTimedOut);
  auto leaving = line.withdraw([&](const Call& call, bool sent) { return should_leave(id, call, sent); });
  if (line.state() == Line::State::closed) wires_.hang_up(id);
  for (Line::Withdrawn& each : leaving) {
    if (guide_.follows_ring() && now_ < each.call->deadline) {
      // The peer may only be slow, like all the others. It can be asked again, and will get longer.
      each.call->patience *= 2;
      ready_.push_back(std::move(each.call));
    } else {
      guide_.blame(contact);
      fail_over(contact, std::move(each), cause);
    }
  }
}

// Asks for the ring, and calls on troubled peers, so that no request has to find out whether they are back.
void Dispatcher::keep_up() {
  const Duration interval = guide_.calm() ? kCalmRefreshInterval : kRefreshInterval;
  if (refreshing_ || (refreshed_at_ && now_ < *refreshed_at_ + interval)) return;
  refreshing_ = true;
  start(std::make_unique<Call>(Request{Inspect{}}));
  for (ContactId contact = 0; contact < guide_.size(); ++contact) {
    const LineId id = contact * kLanes + upkeep;
    if (!guide_[contact].troubled || !guide_[contact].alive || !guide_.lists(contact)) continue;
    if (!lines_[id].waiting()) hang_up(id, kHungUp);
    open(id);
  }
}

std::optional<Address> Dispatcher::peer() {
  return last_peer_ ? std::optional(guide_[*last_peer_].address) : std::nullopt;
}

void Dispatcher::set_peers(const std::vector<Address>& peers) {
  guide_.set_given(peers);
  lines_.resize(guide_.size() * kLanes);
  for (ContactId contact = 0; contact < guide_.size(); ++contact) {
    if (!guide_.lists(contact)) hang_up_on(contact);
  }
  if (last_peer_ && !guide_.lists(*last_peer_)) last_peer_.reset();
  if (last_peer_) guide_.prefer(*last_peer_);
}

void Dispatcher::move_on() {
  last_peer_.reset();
  if (guide_.given().empty()) return;
  hang_up_on(guide_.given().front());
  guide_.blame(guide_.given().front());
}

void Dispatcher::shut() {
  shut_ = true;
  for (ContactId contact = 0; contact < guide_.size(); ++contact) hang_up_on(contact);
}

}  // namespace gyre::client
