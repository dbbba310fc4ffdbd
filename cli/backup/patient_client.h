// For work that is long enough to meet a peer's death, and whose requests are safe to repeat.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cli/session.h"

namespace gyre::cli::backup {

inline bool may_pass(Outcome outcome) {
  return outcome == Outcome::unavailable || outcome == Outcome::unknown;
}

// Paces the tries, and ends them once nothing has worked for the options' timeout.
class Patience {
 public:
  explicit Patience(const CommonOptions& options) : limit_(options.timeout.value_or(60s)) {}

  Duration limit() const { return limit_; }
  // Pauses, or throws it as a Failure.
  void bear(const Reply& failure);
  void renew() { failing_since_.reset(); }

 private:
  Duration limit_;
  std::optional<Instant> failing_since_;
};

// Sends one request at a time, through one member until that fails, and then through the next.
class PatientClient {
 public:
  // Throws a Failure at once if no peer of the options answers.
  explicit PatientClient(const CommonOptions& options);

  // With every member as a way in.
  const CommonOptions& options() const { return options_; }

  // These throw a Failure when their patience ends.
  Reply send(const std::string& table, const Action& action);
  // Until `visit` returns false. Unlike `send`, it throws for a refusal too.
  void scan(const std::string& table, Scan scan, const std::function<bool(const Page&)>& visit);
  // Has scans ask every replica, until one of them fails to answer. From then on a quorum will do.
  void ask_every_replica() { asks_every_replica_ = true; }
  bool asks_every_replica() const { return asks_every_replica_; }
  // It has every table that has acknowledged a write, which a peer that lags might not know of.
  Status current_status();

 private:
  Reply send_once(const std::string& table, const Action& action, Consistency consistency);
  Reply next_page(const std::string& table, const Scan& scan);

  CommonOptions options_;
  Client client_;
  bool asks_every_replica_ = false;
};

}  // namespace gyre::cli::backup
