// Keeps asking a cluster for its status, through whichever member still answers.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cli/session.h"
#include "client/client.h"

namespace gyre::cli {

// Its timeout is short, so that a peer that hangs is soon passed over.
inline const Request kPoll = {.action = Inspect{}, .timeout = 1s};

class Follower {
 public:
  // It stops asking the peers that are `going` as soon as it knows of others.
  Follower(const std::vector<Address>& first, const Security& security, std::vector<PeerId> going = {});

  Reply poll();
  // Whether any peer answered the last poll, if only to say that it is not ready.
  bool in_touch() const { return in_touch_; }

 private:
  Client client_;
  std::vector<PeerId> going_;
  bool in_touch_ = false;
};

struct Wait {
  std::function<bool(const Status&)> until;
  std::optional<Duration> timeout;
  std::optional<Duration> longest_silence;
  Outcome giving_up{};
  std::function<std::string(const Status&)>
      work;  // How it is going, in a few words. By default, the ring's move.
};

// Shows progress meanwhile. Throws a Failure if it gives up, or is not allowed to look.
Status follow(Follower follower, const Wait& wait);

// Follows the cluster from the state in which it `agreed` to a change, until it has settled and the change is
// `done`. That is asked only while no move runs. Peers that are `going` are not relied on for news.
Status see_through(const CommonOptions& options, const Status& agreed,
                   const std::function<bool(const Status&)>& done, const std::vector<PeerId>& going = {});
// Prints what has become of a change, and then the status.
void conclude(const CommonOptions& options, const Status& status, std::string_view words);

}  // namespace gyre::cli
