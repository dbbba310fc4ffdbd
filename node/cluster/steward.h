// Proposes what needs no operator: admitting newcomers, and whatever is next on the agenda. Every voter is
// a steward. They take turns by id only to save each other trouble, and it is safe for all to act at once.
// The later its turn, the less often a steward looks, so the work of all together hardly grows with their
// number.
#pragma once

#include <map>
#include <optional>

#include "node/cluster/agenda.h"
#include "node/cluster/agreement.h"
#include "node/cluster/purge_agenda.h"
#include "node/context.h"

namespace gyre {

class Steward {
 public:
  Steward(const Context& context, Agenda& agenda, const PurgeAgenda& purge_agenda, Agreement& agreement)
      : context_(context), agenda_(agenda), purge_agenda_(purge_agenda), agreement_(agreement) {}

  void on(PeerId from, const Join& join);
  void epoch_changed();
  void tick();

 private:
  void ask_laggards();
  void admit();
  std::optional<size_t> rank() const;

  const Context& context_;
  Agenda& agenda_;
  const PurgeAgenda& purge_agenda_;
  Agreement& agreement_;
  std::map<PeerId, Member> applicants_;
  std::optional<Instant> due_since_;
  Instant next_look_{};
};

}  // namespace gyre
