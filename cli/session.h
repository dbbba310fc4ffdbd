// How a command reaches the cluster: through the peers that the user named, or else through the usual
// peer and then those that were last seen with it.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "client/client.h"
#include "wire/request.h"

namespace gyre::cli {

struct CommonOptions {
  std::vector<Address> nodes;  // Empty if the user named none.
  Address usual_node = "127.0.0.1:7001";
  std::filesystem::path peers_file;  // Remembers the usual node's cluster. Empty for no memory.
  Security security;

  std::string table = "default";
  std::optional<std::string> sort;
  Consistency consistency = Consistency::quorum;
  std::optional<Duration> timeout;
  bool json = false;
  bool trace = false;
  bool explain = false;  // Print how a query ran, in place of its results.

  // For a request that concerns the very peer that gets it: no other may stand in.
  CommonOptions pinned() const;
  // In the order in which to try them.
  std::vector<Address> addresses() const;
};

class Session {
 public:
  explicit Session(CommonOptions options);

  // Sends the action with the common options, and prints the trace if one was asked for.
  Reply send(Action action);
  Status inspect();
  // Visits page after page, until the scan's limit, which is for all of them. Returns the cursor to go on
  // with.
  std::string scan(Scan scan, const std::function<void(const Page&, std::span<const Hop>)>& visit);
  // The sum of all pages, and the hops of them all.
  Subtotals aggregate(Aggregate aggregate, std::vector<Hop>* path = nullptr);

  // Notes the cluster's peers for later commands, unless the user named other peers than the usual one.
  void remember(const Status& status) const;
  // Asks for them first, if the last note is old.
  void refresh_memory();

 private:
  bool remembers() const;

  CommonOptions options_;
  Client client_;
  bool told_of_stand_in_ = false;
};

}  // namespace gyre::cli
