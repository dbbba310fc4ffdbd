#include "cli/follower.h"

#include <algorithm>
#include <utility>

#include "present/overview.h"

namespace gyre::cli {

Follower::Follower(std::vector<Address> first, std::vector<PeerId> going)
    : client_(std::move(first)), going_(std::move(going)) {}

Reply Follower::poll() {
  Reply reply = client_.send(kPoll);
  in_touch_ = client_.peer().has_value();
  const auto* status = std::get_if<Status>(&reply.result);
  if (status == nullptr) {
    client_.move_on();
    return reply;
  }
  std::vector<Address> peers = addresses_to_ask(*status, going_);
  // The user may know this peer by another name than the cluster does, and that name is known to work.
  const bool stays = status->state->find(status->self) != nullptr && !contains(going_, status->self);
  if (stays && std::ranges::count(peers, *client_.peer()) == 0) peers.push_back(*client_.peer());
  if (!peers.empty()) client_.set_peers(std::move(peers));
  return reply;
}

}  // namespace gyre::cli
