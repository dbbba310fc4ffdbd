#include "node/cluster/agenda.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <utility>

#include "base/text.h"
#include "gossip/survey.h"
#include "node/cluster/advice.h"
#include "ring/planner.h"

namespace gyre {
namespace {

// While a span moves, requests need its next replicas too. So a move that has lost them is soon taken back.
constexpr Duration kCancelAfter = 2s;
constexpr Duration kLongestFounding = 10s;  // One of the founders may have been stopped for good.
constexpr size_t kRingsKept = 8;
constexpr Duration kTractsStandFor = 200ms;
constexpr Duration kLongerForEachTract = 100us;

bool builds_global_index(const ClusterState& state) {
  return std::ranges::any_of(state.tables, [](const Table& table) {
    return std::ranges::any_of(table.indexes,
                               [](const Index& index) { return index.global && !index.ready; });
  });
}

Sizes known_sizes(const Context& context) {
  const ClusterState& state = context.view.state();
  const auto health_of = [&](const Member& member) -> const Health& {
    return *context.gossip.health(member.id);
  };
  return sizes_from(state, reports_of_living(state.members | std::views::transform(health_of)));
}

bool next_have_quorums(const Placement& placement, const std::predicate<PeerId> auto& counts) {
  return placement.share_where([&](const Replicas& span) { return !span.next.has_quorum(counts); }) == 0;
}

}  // namespace

void Agenda::epoch_changed() {
  if (!first_epoch_at_) first_epoch_at_ = context_.now();
  rings_.clear();
  untidy_.clear();
  look_again();
  std::set<PeerId> receivers;
  if (context_.view.state().move) {
    for (const Span& span : context_.view.placement().spans_where(&Replicas::moving))
      receivers.insert(span.next.peers.begin(), span.next.peers.end());
  }
  receivers_.assign(receivers.begin(), receivers.end());
}

bool Agenda::has_business() {
  const ClusterState& state = context_.view.state();
  if (state.move) return should_cancel() || can_settle();
  return !wishes(mode()).empty() || std::ranges::any_of(state.members, [&](const Member& each) {
    return is_litter(each, state.layout.ring) || context_.name_of(each.id) != each.address;
  });
}

bool Agenda::is_founding() const {
  return !context_.view.state().founders.empty() && context_.now() < *first_epoch_at_ + kLongestFounding;
}

bool Agenda::has_staged() {
  if (mode() != Mode::manual || context_.view.state().move) return false;
  const std::vector<Wish> wanted = ring_wishes(context_);
  return (!wanted.empty() && wanted.front() != least_wish(context_)) ||
         (is_untidy(Mode::automatic) && !is_untidy(Mode::manual));
}

std::optional<ClusterState> Agenda::next_state() {
  ClusterState next = context_.view.state();
  if (next.move && should_cancel()) {
    next.cancel_move();
  } else if (next.move && can_settle()) {
    next.settle_move();
  }
  if (next.move) return std::nullopt;
  std::erase_if(next.members, [&](const Member& member) { return is_litter(member, next.layout.ring); });
  for (Member& member : next.members) member.address = context_.name_of(member.id);
  if (next != context_.view.state()) return next;
  std::optional<Layout> target = feasible(mode());
  return target ? std::optional(moving_to(std::move(*target))) : std::nullopt;
}

// One that is blocked is shown all the same, and its commit then says why.
std::optional<Layout> Agenda::staged() {
  look_again();
  if (!has_staged()) return std::nullopt;
  std::optional<Layout> target = feasible(Mode::automatic);
  return target ? target : layout_for(wishes(Mode::automatic).front(), Mode::automatic);
}

bool Agenda::is_still_wanted(const Layout& target) {
  const std::optional<Layout> now = staged();
  const Layout& layout = context_.view.state().layout;
  const auto gives_to_the_dead = [&](const Tract& tract) {
    const Tract* old = covering(layout.tracts, tract.range.begin);
    return std::ranges::any_of(tract.buckets | std::views::join, [&](PeerId peer) {
      return context_.gossip.dead(peer) && old != nullptr && !old->has_part_on(peer);
    });
  };
  return Wish::of(target.ring) == Wish::of((now ? *now : layout).ring) &&
         ((now && now->tracts == target.tracts) || std::ranges::none_of(target.tracts, gives_to_the_dead));
}

bool Agenda::synced(PeerId peer) const {
  const Report& report = context_.gossip.health(peer)->report;
  return report.move == context_.view.state().move->since && report.progress >= 1;
}

std::vector<PeerId> Agenda::awaited() const {
  const ClusterState& state = context_.view.state();
  std::vector<PeerId> peers;
  if (state.move) {
    std::ranges::copy_if(receivers_, std::back_inserter(peers),
                         [&](PeerId peer) { return !synced(peer) && !context_.gossip.dead(peer); });
    return peers;
  }
  for (const Member& member : state.members) {
    const bool hands_over = member.role == Role::leaving && !state.layout.ring.holds(member.id);
    const bool measures = !state.layout.tracts.empty() && !context_.gossip.dead(member.id) &&
                          context_.gossip.health(member.id)->report.measures.layout != state.layout.since;
    if (hands_over || measures) peers.push_back(member.id);
  }
  return peers;
}

// A majority of each span's next replicas is what safety needs. Waiting for all the living restores every
// copy.
bool Agenda::can_settle() const {
  const auto is_dead_joiner = [&](PeerId peer) {
    return context_.gossip.dead(peer) && context_.view.state().find(peer)->role == Role::joining;
  };
  return awaited().empty() && std::ranges::none_of(receivers_, is_dead_joiner) &&
         next_have_quorums(context_.view.placement(), [&](PeerId peer) { return synced(peer); });
}

bool Agenda::should_cancel() const {
  const auto present = [&](PeerId peer) { return context_.gossip.dead_for(peer) < kCancelAfter; };
  if (std::ranges::all_of(receivers_, present)) return false;
  const auto is_absent_joiner = [&](PeerId peer) {
    return !present(peer) && context_.view.state().find(peer)->role == Role::joining;
  };
  return std::ranges::any_of(receivers_, is_absent_joiner) ||
         !next_have_quorums(context_.view.placement(), present);
}

// A leaver stays a member until it has handed over, so that no purge can pass by what it still holds.
bool Agenda::is_litter(const Member& member, const Ring& ring) const {
  if (ring.holds(member.id)) return false;
  if (member.role == Role::joining || member.role == Role::router) return is_overdue(context_, member.id);
  if (member.role != Role::leaving || context_.gossip.dead(member.id)) return true;
  const Report& report = context_.gossip.health(member.id)->report;
  return !context_.view.state().move && report.epoch == context_.view.epoch() && !report.has_strays &&
         report.hints == 0;
}

// The last may keep the ring as it is, and change only the tracts.
std::vector<Wish> Agenda::wishes(Mode mode) {
  const Wish same = Wish::of(context_.view.state().layout.ring);
  const Wish least = least_wish(context_);
  std::vector<Wish> wishes = mode == Mode::automatic ? ring_wishes(context_) : std::vector<Wish>();
  if (least != same ? wishes.empty() : is_untidy(mode)) wishes.push_back(least);
  return wishes;
}

bool Agenda::is_untidy(Mode mode) {
  const ClusterState& state = context_.view.state();
  if (state.layout.tracts.empty()) return state.directory != state.layout.directory;
  if (context_.now() >= untidy_until_) {
    untidy_until_ = context_.now() + kTractsStandFor + kLongerForEachTract * std::ssize(state.layout.tracts);
    Facts facts{known_sizes(context_), dead_members(context_)};
    if (std::exchange(untidy_given_, facts) != facts) untidy_.clear();
  }
  const auto [known, is_new] = untidy_.try_emplace(mode);
  if (is_new) known->second = layout_for(Wish::of(state.layout.ring), mode) != state.layout;
  return known->second;
}

const Ring& Agenda::ring_for(const Wish& wish) {
  if (const auto known = std::ranges::find(rings_, wish, Wish::of); known != rings_.end()) return *known;
  if (rings_.size() == kRingsKept) rings_.pop_front();
  return rings_.emplace_back(plan_ring(context_.view.state().layout.ring, wish.holders, wish.replicas));
}

// Data is not moved for tidiness alone while a peer is away, or if that would begin an index's build again.
Layout Agenda::layout_for(const Wish& wish, Mode mode) {
  const ClusterState& state = context_.view.state();
  std::vector<PeerId> dead;
  for (const Holder& holder : wish.holders) {
    if (context_.gossip.dead(holder.id)) dead.push_back(holder.id);
  }
  const bool bad_time = wish == Wish::of(state.layout.ring) && (!dead.empty() || builds_global_index(state));
  const Tidying tidying = mode == Mode::manual ? Tidying::none : bad_time ? Tidying::split : Tidying::all;
  return plan_layout(state, ring_for(wish), known_sizes(context_), tidying, dead);
}

ClusterState Agenda::moving_to(Layout target) const {
  ClusterState next = context_.view.state();
  target.since = next.epoch + 1;
  next.begin_move(std::move(target));
  return next;
}

std::optional<Layout> Agenda::feasible(Mode mode) {
  for (const Wish& wish : wishes(mode)) {
    Layout target = layout_for(wish, mode);
    if (target != context_.view.state().layout && !obstacle_to(moving_to(target))) return target;
  }
  return std::nullopt;
}

std::optional<std::string> Agenda::obstacle_to(const ClusterState& moving) const {
  const auto alive = context_.not_dead();
  const auto is_there = [&](const Member& member) { return member.role != Role::lost && alive(member.id); };
  if (!moving.move || std::ranges::all_of(moving.members, is_there)) return std::nullopt;
  const Placement placement(moving);
  const double unreadable = placement.share_where(
      [&](const Replicas& span) { return span.moving() && !span.current.has_quorum(alive); });
  if (unreadable > 0) {
    return fmt::format("{} of the ring has too few living replicas to be copied safely",
                       format_share(unreadable));
  }
  const std::vector<Holder>& holders = moving.move->target.ring.holders;
  const auto living = static_cast<size_t>(std::ranges::count_if(holders, alive, &Holder::id));
  if (living < majority_of(holders.size()) || !next_have_quorums(placement, alive)) {
    return "too many of the peers that would hold the data are dead";
  }
  return std::nullopt;
}

std::optional<std::string> Agenda::move_obstacle() {
  const ClusterState& state = context_.view.state();
  if (dead_members(context_).empty() && std::ranges::all_of(receivers_, context_.not_dead()))
    return std::nullopt;
  if (state.move) return obstacle_to(state);
  const std::vector<Wish> wanted = wishes(mode());
  return wanted.empty() ? std::nullopt : obstacle_to(moving_to(layout_for(wanted.front(), mode())));
}

}  // namespace gyre
