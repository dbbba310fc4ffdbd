#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>

#include <doctest/doctest.h>

#include "tests/sim/catalog.h"
#include "tests/sim/workload.h"
#include "wire/client_codec.h"
#include "wire/framing.h"
#include "wire/peer_codec.h"

namespace gyre {
namespace {

std::string_view body_of(const std::string& frame) {
  return std::string_view(frame).substr(kFrameHeaderBytes);
}

// The fuzzers start from these, so they are written anew when a schema changes.
void keep_as_seed(std::string_view target, size_t kind, const std::string& frame) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing sets variables.
  if (const char* seeds = std::getenv("GYRE_WRITE_SEEDS"))
    std::ofstream(std::filesystem::path(seeds) / target / fmt::format("kind-{}", kind), std::ios::binary)
        << body_of(frame);
}

// The last frame that carried each kind of message, in a cluster that grows under load.
std::map<size_t, std::string> sample_frames() {
  std::map<size_t, std::string> frames;
  sim::Cluster cluster(1);
  cluster.network.drops = [&](const sim::Packet& packet) {
    for (const Message& message : packet.open().messages) frames[message.index()] = *packet.frame;
    return false;
  };
  cluster.form(3);
  sim::Workload workload(cluster, 400, Partitioning::range);
  workload.fill();
  workload.start(8);
  sim::Catalog catalog(cluster);
  catalog.start(2);
  catalog.order(PinKeys{{"shelf-1"}, {cluster[1].id()}});
  catalog.order(SpreadKeys{.partition = "shelf-2", .buckets = 3});
  cluster.add({cluster[0].address()});
  cluster.scheduler.run_for(5s);
  cluster[0].kill();
  const sim::Platter older = cluster[0].platter;
  cluster[0].start();
  cluster.scheduler.run_for(1s);
  cluster[0].kill();
  cluster[0].platter = older;
  cluster[0].start();
  cluster.scheduler.run_for(1s);
  return frames;
}

TEST_CASE("every kind of message survives a round trip, and damaged frames are refused or read safely") {
  const auto frames = sample_frames();
  CHECK(frames.size() == std::variant_size_v<Message>);
  Random random(1);
  size_t refused = 0;
  for (const auto& [kind, frame] : frames) {
    std::string again;
    encode_envelope(decode_envelope(body_of(frame)).value(), again);
    CHECK(again == frame);
    keep_as_seed("envelope", kind, frame);
    CHECK_FALSE(decode_envelope(body_of(frame).substr(0, frame.size() - 12)));
    for (int trial = 0; trial < 300; ++trial) {
      std::string damaged(body_of(frame));
      for (int flip = 0; flip < 3; ++flip) random.pick(damaged) = static_cast<char>(random.next());
      refused += decode_envelope(damaged) ? 0 : 1;
    }
  }
  CHECK(refused > 1000);
}

TEST_CASE("every kind of request survives a round trip") {
  const std::vector<Action> actions{
      Get{std::string("k\0", 2), true},
      Put{"k", "\xff", 3s, {.absent = true}, "context"},
      Delete{"k", {Stamp{1, 2, 3, 4}}},
      Increment{"k", -7, 1h},
      CreateTable{Conflicts::keep, 2s, SortKey::text, Partitioning::range, {"m"}},
      Reweigh{PeerId{1}, 2},
      ShowPlan{},
      Commit{7},
      Cancel{},
      PinKeys{{"a", "b"}, {PeerId{3}}},
      SpreadKeys{.from = "a", .buckets = 4},
      CreateToken{{"t", Clearance::write, "hash"}},
      RevokeToken{"t"},
      Compact{5},
      DropTable{},
      Audit{9, true},
      Scan{{"k", "", "b", "c", {{"f", Where::Test::less, "1", true}}},
           "d",
           5,
           true,
           true,
           "o",
           {"x", "y"},
           true},
      Aggregate{{.to = "b"}, "g", {"x"}, "c"},
      Update{
          "k",
          {{Step::Verb::set, "v", Step::absent, true, 1s}, {.expires = kNeverExpires, .keep_expiry = true}}},
      CreateIndex{"i", "f", true},
      DropIndex{"i"},
      Inspect{},
      Leave{},
      Remove{{PeerId{1}, PeerId{2}}, true},
      Configure{
          .replicas = 0, .transfer_bytes_per_second = 7, .rebalance = Rebalance::manual, .range_bytes = 9}};
  REQUIRE(actions.size() == std::variant_size_v<Action>);
  for (const auto& action : actions) {
    std::string frame;
    encode_request({action, "table", Consistency::all, 3s, true}, frame);
    const Request request = decode_request(body_of(frame)).value();
    CHECK(request.action.index() == action.index());
    CHECK((request.table == "table" && request.consistency == Consistency::all && request.timeout == 3s &&
           request.trace));
    std::string again;
    encode_request(request, again);
    CHECK(again == frame);
    keep_as_seed("request", action.index(), frame);
  }
}

TEST_CASE("a status survives a round trip, with its tracts, its plan and its tokens") {
  sim::Cluster cluster(1);
  cluster.blueprint.tokens_per_weight = 2;
  cluster.blueprint.settings.rebalance = Rebalance::manual;
  cluster.form(2);
  Reply reply;
  for (const Action& action : std::vector<Action>{
           CreateTable{.sort_key = SortKey::text, .partitioning = Partitioning::range, .split_at = {"m"}},
           PinKeys{{"a"}, {cluster[0].id()}}, SpreadKeys{.partition = "z", .buckets = 2},
           CreateToken{{"t", Clearance::admin, std::string(32, 'h')}}, Configure{.replicas = 1},
           ShowPlan{}}) {
    REQUIRE(
        cluster.poll([&] { return cluster.state()->directory == cluster.state()->layout.directory; }, 10s));
    reply = cluster.call(cluster[0], {action, "table"});
    REQUIRE_MESSAGE(reply.outcome == Outcome::done, reply.error);
  }
  std::string frame;
  encode_reply(reply, frame);
  const ClusterState& state = *std::get<Status>(reply.result).state;
  CHECK(state.blueprint);
  CHECK(*std::get<Status>(decode_reply(body_of(frame)).value().result).state == state);
  keep_as_seed("reply", reply.result.index(), frame);
}

TEST_CASE("a peer's private notes and drops cannot arrive over the wire") {
  for (const Record& record : {Record(stored_key(TableId::local, "identity"), RecordKind::value, {1}),
                               Record(stored_key(TableId::standard, "k"), RecordKind::dropped, {1})}) {
    Envelope envelope;
    envelope.messages.emplace_back(Write{{}, {record}});
    std::string frame;
    encode_envelope(envelope, frame);
    CHECK_FALSE(decode_envelope(body_of(frame)));
  }
}

}  // namespace
}  // namespace gyre
