// Whom to ask. It knows the given addresses, the ring as of the last Status, and which peers have let this
// client down. A wrong choice costs only time, since any peer can serve any request.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "client/options.h"
#include "ring/placement.h"

namespace gyre::client {

// Numbers the addresses that a client has ever known, from 0.
using ContactId = size_t;

struct Contact {
  Address address;
  bool alive = true;      // As far as the cluster knows, and not about to stop.
  bool troubled = false;  // It has failed or kept us waiting, and has not been heard from since.
  size_t load = 0;        // The requests that it has been given, and has not answered.
  size_t gathered = 0;    // Those of them that will go out together, in the next write.

  // Zero is the best.
  int doubt() const { return (alive ? 0 : 2) + (troubled ? 1 : 0); }
};

class Guide {
 public:
  explicit Guide(Routing routing) : routing_(routing) {}

  // Throws std::invalid_argument if one is not an address.
  void set_given(const std::vector<Address>& addresses);
  void learn(const Status& status);

  // Nothing, once all have been tried.
  std::optional<ContactId> choose(const Request& request, std::span<const ContactId> tried) const;
  // A request has gone to it.
  void use(ContactId id);
  // A given peer also goes to the back of the queue.
  void blame(ContactId id);
  // Has a given peer be the next to be chosen.
  void prefer(ContactId id);

  bool follows_ring() const { return routing_ == Routing::ring; }
  // Whether it knows the ring, and has no reason to expect a change.
  bool calm() const;
  // Whether it is a given peer or a member.
  bool lists(ContactId id) const;
  const std::vector<ContactId>& given() const { return given_; }
  size_t size() const { return contacts_.size(); }
  Contact& operator[](ContactId id) { return contacts_[id]; }

 private:
  ContactId contact_at(const Address& address);
  std::optional<ContactId> choose_replica(const Request& request, std::span<const ContactId> tried) const;

  Routing routing_;
  std::vector<Contact> contacts_;
  std::vector<ContactId> given_;
  SharedState state_;
  std::optional<Placement> placement_;
  std::vector<ContactId> members_;      // In the order of the state's.
  size_t informant_ = 0;                // The member that gave the state.
  std::optional<ContactId> last_used_;  // It wins a tie, as it is awake and its caches are warm.
  bool settled_ = false;
};

}  // namespace gyre::client
