#include "client/guide.h"

#include <algorithm>
#include <stdexcept>
#include <tuple>

namespace gyre::client {
namespace {

// A write to a socket costs as much as many requests, so one replica gets this many before the next gets any.
constexpr size_t kGroupSize = 64;

bool among(std::span<const ContactId> contacts, ContactId id) {
  return std::ranges::find(contacts, id) != contacts.end();
}

// A sort key that does not fit the table is for a peer to refuse.
std::string place_of(const Request& request, const Table& table) {
  try {
    return stored_key(table.id, *request.key(), sort_term(table, request.sort));
  } catch (const std::invalid_argument&) {
    return stored_key(table.id, *request.key());
  }
}

bool is_in_minority(const Status& status) {
  const std::vector<PeerId> voters = status.state->voters();
  const auto in_touch = std::ranges::count_if(status.peers, [&](const PeerStatus& peer) {
    return peer.liveness == Liveness::alive && contains(voters, peer.id);
  });
  return static_cast<size_t>(in_touch) < majority_of(voters.size());
}

}  // namespace

ContactId Guide::contact_at(const Address& address) {
  const auto id =
      static_cast<ContactId>(std::ranges::find(contacts_, address, &Contact::address) - contacts_.begin());
  if (id == contacts_.size()) contacts_.push_back({address});
  return id;
}

void Guide::set_given(const std::vector<Address>& addresses) {
  for (const Address& address : addresses) parse_address(address);
  given_.clear();
  for (const Address& address : addresses) {
    if (const ContactId id = contact_at(address); !among(given_, id)) given_.push_back(id);
  }
}

void Guide::learn(const Status& status) {
  if (!follows_ring() || (state_ && state_->supersedes(*status.state))) return;
  if (!state_ || *state_ != *status.state) placement_.emplace(*status.state);
  state_ = status.state;
  settled_ = status.settled;

  // A peer that is cut off takes all the others for dead, when it is the one to avoid.
  const bool cut_off = is_in_minority(status);
  members_.clear();
  for (const PeerStatus& peer : status.peers) {
    if (peer.id == status.self) informant_ = members_.size();
    members_.push_back(contact_at(peer.address));
    contacts_[members_.back()].alive =
        cut_off ? peer.id != status.self : peer.liveness == Liveness::alive && !peer.report.draining;
  }
}

std::optional<ContactId> Guide::choose(const Request& request, std::span<const ContactId> tried) const {
  if (!follows_ring()) {
    const auto next = std::ranges::find_if(given_, [&](ContactId id) { return !among(tried, id); });
    return next != given_.end() ? std::optional(*next) : std::nullopt;
  }
  if (const auto replica = choose_replica(request, tried)) return replica;

  std::optional<ContactId> best;
  const auto consider = [&](ContactId id) {
    if (!among(tried, id) && (!best || contacts_[id].doubt() < contacts_[*best].doubt())) best = id;
  };
  for (size_t step = 0; step < members_.size(); ++step)
    consider(members_[(informant_ + step) % members_.size()]);
  for (const ContactId id : given_) consider(id);
  return best;
}

std::optional<ContactId> Guide::choose_replica(const Request& request,
                                               std::span<const ContactId> tried) const {
  const Table* table = state_ && request.key() != nullptr ? state_->table_named(request.table) : nullptr;
  if (table == nullptr) return std::nullopt;

  const auto cost = [&](ContactId id) {
    return std::tuple(contacts_[id].gathered % kGroupSize == 0, contacts_[id].load, id != last_used_);
  };
  const bool conditional = request.conditional();
  std::optional<ContactId> best;
  for (const PeerId peer : placement_->replicas_at(place_of(request, *table)).current.peers) {
    const ContactId id = members_[static_cast<size_t>(state_->find(peer) - state_->members.data())];
    if (contacts_[id].doubt() > 0 || among(tried, id)) continue;
    if (conditional) return id;  // Any other replica would forward it to this one.
    if (!best || cost(id) < cost(*best)) best = id;
  }
  return best;
}

void Guide::use(ContactId id) {
  ++contacts_[id].load;
  ++contacts_[id].gathered;
  last_used_ = id;
}

void Guide::blame(ContactId id) {
  contacts_[id].troubled = true;
  if (const auto at = std::ranges::find(given_, id); at != given_.end())
    std::rotate(at, at + 1, given_.end());
}

void Guide::prefer(ContactId id) { std::ranges::rotate(given_, std::ranges::find(given_, id)); }

bool Guide::calm() const {
  return settled_ && std::ranges::all_of(members_, [&](ContactId id) { return contacts_[id].doubt() == 0; });
}

bool Guide::lists(ContactId id) const { return among(given_, id) || among(members_, id); }

}  // namespace gyre::client
