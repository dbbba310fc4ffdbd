#include "ring/arcs.h"

#include <bit>
#include <limits>

namespace gyre {

std::shared_ptr<const Arcs> Arcs::shared(const Ring& ring, const Ring& target, std::span<const PeerId> lost) {
  thread_local std::vector<std::weak_ptr<const Arcs>> in_use;
  std::erase_if(in_use, [](const auto& each) { return each.expired(); });
  for (const auto& each : in_use) {
    std::shared_ptr<const Arcs> arcs = each.lock();
    if (arcs && std::ranges::equal(arcs->lost_, lost) && arcs->ring_ == ring &&
        (arcs->target_ ? *arcs->target_ == target : &target == &ring || target == ring))
      return arcs;
  }
  auto arcs = std::make_shared<const Arcs>(ring, target, lost);
  in_use.emplace_back(arcs);
  return arcs;
}

Arcs::Arcs(const Ring& ring, const Ring& target, std::span<const PeerId> lost)
    : ring_(ring), lost_(lost.begin(), lost.end()) {
  constexpr Token kHighest = std::numeric_limits<Token>::max();
  if (target != ring) target_ = target;
  const std::vector<Peers> now = replicas_of_arcs(ring);
  const std::vector<Peers> then = target_ ? replicas_of_arcs(target) : now;
  const auto token = [](const Ring& of, size_t node) {
    return node < of.nodes.size() ? of.nodes[node].token : kHighest;
  };
  for (size_t own = 0, other = 0; lasts_.empty() || lasts_.back() != kHighest;) {
    const Token last = lasts_.emplace_back(std::min(token(ring, own), token(target, other)));
    replicas_.push_back(Replicas::of(now[own % now.size()], then[other % then.size()], lost));
    own += token(ring, own) == last ? 1 : 0;
    other += token(target, other) == last ? 1 : 0;
  }
  replicas_.shrink_to_fit();

  shortcuts_.resize(2 * std::bit_ceil(size()));
  shift_ = std::numeric_limits<Token>::digits - std::countr_zero(shortcuts_.size());
  uint32_t arc = 0;
  for (Token bits = 0; bits < shortcuts_.size(); ++bits) {
    while (lasts_[arc] < bits << shift_) ++arc;
    shortcuts_[bits] = arc;
  }
}

KeyRange Arcs::range(size_t arc, TableId table) const {
  return {position(table, first(arc)),
          arc + 1 == size() ? whole_table(table).end : position(table, first(arc + 1))};
}

}  // namespace gyre
