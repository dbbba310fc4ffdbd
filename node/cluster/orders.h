// An operator's requests: those of wire/orders.h that concern the cluster. Each begins by asking the
// members how they are. A change is then an edit of the cluster state, proposed until the state has it.
#pragma once

#include <list>
#include <optional>
#include <variant>

#include "node/cluster/agenda.h"
#include "node/cluster/agreement.h"
#include "node/cluster/roll_call.h"
#include "node/context.h"

namespace gyre {

class Orders {
 public:
  Orders(const Context& context, Agenda& agenda, Agreement& agreement)
      : context_(context), agenda_(agenda), agreement_(agreement) {}

  void start(Request request, Instant deadline, ReplyTo reply_to);
  bool empty() const { return orders_.empty(); }
  void advance();

 private:
  struct Order {
    Request request;
    Instant deadline;
    ReplyTo reply_to;
    Instant survey_ends;
    RollCall roll_call;
    uint64_t values_sent_before = 0;
    SharedState first;  // As the survey ended.
  };

  bool surveyed(Order& order) const;
  bool awaits_sizes(Order& order) const;
  std::optional<Reply> pursue(Order& order);
  // The state as the order wants it, or why that cannot be.
  std::variant<ClusterState, std::string> edit(const Order& order) const;
  std::optional<std::string> dismiss(ClusterState& state, const Remove& remove, const Order& order) const;
  Reply give_up(const Order& order, const std::string& why);

  const Context& context_;
  Agenda& agenda_;
  Agreement& agreement_;
  std::list<Order> orders_;
};

}  // namespace gyre
