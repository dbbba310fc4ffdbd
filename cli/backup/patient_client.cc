#include "cli/backup/patient_client.h"

#include <algorithm>
#include <thread>

#include "base/text.h"
#include "cli/failure.h"
#include "cli/progress.h"
#include "present/overview.h"

namespace gyre::cli::backup {
namespace {

CommonOptions with_all_members(CommonOptions options) {
  const Status status = Session(options).inspect();
  options.nodes = options.addresses();
  for (const Address& member : addresses_to_ask(status)) {
    if (std::ranges::count(options.nodes, member) == 0) options.nodes.push_back(member);
  }
  return options;
}

}  // namespace

void Patience::bear(const Reply& failure) {
  const Instant now = steady_now();
  if (!failing_since_) failing_since_ = now;
  if (now - *failing_since_ >= limit_) {
    throw Failure(failure.outcome,
                  fmt::format("gave up after trying for {}: {}", format_duration(limit_), failure.error));
  }
  std::this_thread::sleep_for(kPollInterval);
}

PatientClient::PatientClient(const CommonOptions& options)
    : options_(with_all_members(options)), client_(options_.addresses(), Routing::given, options_.security) {}

Reply PatientClient::send_once(const std::string& table, const Action& action, Consistency consistency) {
  return client_.send({action, table, consistency, std::min(Patience(options_).limit(), kDefaultTimeout)});
}

Reply PatientClient::send(const std::string& table, const Action& action) {
  Patience patience(options_);
  for (std::optional<Progress> trouble;; client_.move_on()) {
    Reply reply = send_once(table, action, Consistency::quorum);
    if (!may_pass(reply.outcome)) return reply;
    if (!trouble) trouble.emplace();
    trouble->show("waiting for the cluster", {reply.error});
    patience.bear(reply);
  }
}

Reply PatientClient::next_page(const std::string& table, const Scan& scan) {
  if (asks_every_replica_) {
    if (Reply reply = send_once(table, scan, Consistency::all); !may_pass(reply.outcome)) return reply;
    asks_every_replica_ = false;
  }
  return send(table, scan);
}

void PatientClient::scan(const std::string& table, Scan scan, const std::function<bool(const Page&)>& visit) {
  while (true) {
    const Reply reply = next_page(table, scan);
    const auto& page = result_of<Page>(reply);
    if (!visit(page) || page.cursor.empty()) return;
    scan.cursor = page.cursor;
  }
}

// A scan's first page needs a quorum of every span, and replicas refuse a peer whose epoch is behind theirs.
// So the peer that brought one is as current as any write that was acknowledged before.
Status PatientClient::current_status() {
  while (true) {
    result_of<Page>(send("default", Scan{.limit = 1, .keys_only = true}));
    const std::optional<Address> current = client_.peer();
    const Reply reply = send("default", Inspect{});
    if (client_.peer() == current) return result_of<Status>(reply);
  }
}

}  // namespace gyre::cli::backup
