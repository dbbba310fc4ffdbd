#include "node/cluster/announcements.h"

#include <algorithm>

#include "base/text.h"
#include "ring/lineup.h"

namespace gyre {
namespace {

std::string purpose(const ClusterState& state) {
  std::vector<std::string> reasons;
  for (const Member& member : state.members) {
    const bool before = state.layout.ring.holds(member.id);
    if (before == state.move->target.ring.holds(member.id)) continue;
    if (const Member* old = state.find(member.replaces); old != nullptr && !before) {
      reasons.push_back(fmt::format("{} takes the place of peer {}", member.address, to_string(old->id)));
      continue;
    }
    const char* verb = !before ? "joins" : member.role == Role::evicted ? "is evicted" : "leaves";
    reasons.push_back(fmt::format("{} {}", member.address, verb));
  }
  if (state.layout.ring.replicas != state.move->target.ring.replicas) {
    reasons.push_back(fmt::format("keys get {} replicas", state.move->target.ring.replicas));
  }
  const Layout& target = state.move->target;
  for (const Holder& holder : target.ring.holders) {
    const Ring& ring = state.layout.ring;
    if (ring.holds(holder.id) && ring.holders[seat_of(ring, holder.id)] != holder)
      reasons.push_back(fmt::format("{} gets the weight {}", state.find(holder.id)->address, holder.weight));
  }
  if (target.directory.pins != state.layout.directory.pins) reasons.emplace_back("pins change");
  if (target.directory.spreads != state.layout.directory.spreads) reasons.emplace_back("spreads change");
  return reasons.empty() ? "ranges are evened out" : listed(reasons);
}

const char* fate(Role last_role) {
  switch (last_role) {
    case Role::leaving:
      return "has left";
    case Role::lost:
      return "was removed by force";
    case Role::router:
    case Role::joining:
    case Role::member:
    case Role::evicted:
      break;
  }
  return "was evicted";
}

std::string arrival(const Context& context) {
  const std::string cluster = to_string(context.view.state().cluster);
  if (context.view.epoch() > 1 || !context.view.member())
    return fmt::format("joining cluster {} as peer {}", cluster, to_string(context.self()));
  return fmt::format("founded a new cluster, {}, as peer {}. Others can join with --join {}", cluster,
                     to_string(context.self()), context.name_of(context.self()));
}

}  // namespace

void announce_resumption(const Context& context, const PeerConfig& config) {
  const ClusterState& state = context.view.state();
  context.host.log(Severity::info,
                   fmt::format("resumed as peer {} of cluster {} (epoch {})", to_string(context.self()),
                               to_string(state.cluster), state.epoch));
  const Member* own = state.find(context.self());
  if (own != nullptr && (own->role == Role::router) != config.router) {
    context.host.log(Severity::warning,
                     config.router ? "this peer joined to hold data, and --router does not change that"
                                   : "this peer joined as a router, and stays one");
  }
  if (own != nullptr && own->zone != config.zone) {
    context.host.log(Severity::warning,
                     fmt::format("this peer keeps the zone '{}' that it joined with", printable(own->zone)));
  }
}

void announce_disk_fault(const Context& context, std::string& known) {
  const Disk::Failure& fault = context.store.fault();
  if (fault.has_value() != known.empty()) return;
  known = fault ? printable(*fault) : "";
  context.host.log(fault ? Severity::warning : Severity::info,
                   fault ? "cannot write, and keeps trying: " + known : "can write again");
}

void announce_changes(const Context& context, const ClusterState* before) {
  const ClusterState& after = context.view.state();
  const auto say = [&](const std::string& line) {
    context.host.log(Severity::info, fmt::format("{} (epoch {})", line, after.epoch));
  };
  if (before == nullptr) return context.host.log(Severity::info, arrival(context));
  if (before->cluster != after.cluster)
    say(fmt::format("the survivors founded cluster {}", to_string(after.cluster)));
  if (before->move && (!after.move || after.move->since != before->move->since)) {
    say(after.layout.since == before->layout.since ? "move cancelled" : "move finished");
  }
  for (const Member& member : before->members) {
    if (after.find(member.id) == nullptr) say(fmt::format("{} {}", member.address, fate(member.role)));
  }
  for (const Member& member : after.members) {
    if (after.layout.ring.holds(member.id) && !before->layout.ring.holds(member.id))
      say(member.address + " has joined");
    if (member.role == Role::router && before->find(member.id) == nullptr)
      say(member.address + " has joined as a router");
  }
  if (after.move && (!before->move || after.move->since != before->move->since)) {
    const double share = context.view.placement().share_where(&Replicas::moving);
    say(fmt::format("move started, over {} of the ring: {}", format_share(share), purpose(after)));
  }
}

}  // namespace gyre
