#include "tests/process/harness.h"

#include <algorithm>
#include <fstream>
#include <iostream>
#include <sstream>
#include <thread>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cli/output.h"
#include "client/clock.h"

namespace gyre::test {

void eventually(std::string_view what, const std::function<bool()>& holds) {
  const Instant deadline = steady_now() + 90s;
  for (Duration pause = 1ms; !holds(); pause = std::min<Duration>(pause * 3 / 2, 50ms)) {
    if (steady_now() > deadline) FAIL("gave up waiting until ", std::string(what));
    std::this_thread::sleep_for(pause);
  }
}

Words lines_of(const std::string& text) {
  Words lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

std::string field(const std::string& json, const std::string& pointer) {
  const auto found =
      nlohmann::json::parse(json).value(nlohmann::json::json_pointer(pointer), nlohmann::json(""));
  return found.is_string() ? found.get<std::string>() : found.dump();
}

Ran Job::finish() {
  eventually(fmt::format("`{}` ends", fmt::join(launch.words, " ")),
             [&] { return child.exit_code().has_value(); });
  return {*child.exit_code(), out(), err()};
}

Sandbox::Sandbox() {
  for (const char* name : {"cache", "tmp", "jobs"}) std::filesystem::create_directory(path() / name);
  environment = {"XDG_CACHE_HOME=" + (path() / "cache").string(), "TMPDIR=" + (path() / "tmp").string()};
  for (const char* name : {"PATH", "ASAN_OPTIONS", "TSAN_OPTIONS", "UBSAN_OPTIONS"}) {
    environment.push_back(fmt::format("{}={}", name, cli::variable(name)));
  }
}

Sandbox::~Sandbox() {
  for (const Job& job : jobs_) {
    const std::string log = job.err();
    if (mentions(log, "Sanitizer") || mentions(log, "runtime error:")) FAIL_CHECK(log);
  }
}

void Sandbox::write(const std::string& name, std::string_view bytes) const {
  std::ofstream(path() / name, std::ios::binary) << bytes;
}

Job& Sandbox::start(Words arguments, std::string_view input, const Words& more_environment) {
  arguments.insert(arguments.begin(), GYRE_PROGRAM);
  return spawn(std::move(arguments), input, more_environment);
}

Ran Sandbox::shell(const std::string& script) {
  return spawn({"/bin/sh", "-c", R"(gyre() { "$0" "$@"; }; )" + script, GYRE_PROGRAM}, "", {}).finish();
}

void Sandbox::secure(const Words& flags) {
  Words words = {"keygen", "keys"};
  words.insert(words.end(), flags.begin(), flags.end());
  const Ran made = run(words);
  REQUIRE_MESSAGE(made.code == 0, made.err);
  environment.insert(environment.end(),
                     {"GYRE_CREDENTIALS=keys", "GYRE_CA=keys.ca", "GYRE_TOKEN_FILE=keys.token"});
  security = {path() / "keys.ca", lines_of(cli::read_file(path() / "keys.token")).at(0)};
}

Job& Sandbox::spawn(Words words, std::string_view input, Words variables) {
  variables.insert(variables.end(), environment.begin(), environment.end());
  const std::string stem = fmt::format("jobs/{}.", jobs_.size());
  write(stem + "in", input);
  return jobs_.emplace_back(cli::Launch{std::move(words), std::move(variables), path(),
                                        path() / (stem + "in"), path() / (stem + "out"),
                                        path() / (stem + "err")});
}

const Member* Seen::find(const Address& address) const {
  const auto member = std::ranges::find(members, address, &Member::address);
  return member == members.end() ? nullptr : &*member;
}

uint64_t Seen::total(uint64_t Member::* figure) const {
  uint64_t sum = 0;
  for (const Member& member : members) sum += member.*figure;
  return sum;
}

Peer::Peer(Sandbox& sandbox) : sandbox_(sandbox), port_(*cli::Port::reserve()) { advertised = address(); }

void Peer::start(const Words& flags) {
  Words words = launcher;
  words.insert(words.end(), {GYRE_PROGRAM, "node", "--port", fmt::to_string(port())});
  if (host != "127.0.0.1") words.insert(words.end(), {"--host", host});
  words.insert(words.end(), flags.begin(), flags.end());
  if (advertised != address()) words.insert(words.end(), {"--advertise", advertised});
  job_ = &sandbox_.spawn(words, "", environment);
}

Ran Peer::run(Words arguments, std::string_view input) const {
  arguments.insert(arguments.begin() + 1, {"--node", address()});
  return sandbox_.run(std::move(arguments), input);
}

std::string Peer::must(Words arguments, std::string_view input) const {
  Ran ran = run(arguments, input);
  REQUIRE_MESSAGE(ran.code == 0, arguments.front(), " through ", address(), ": ", ran.err);
  return std::move(ran.out);
}

Seen Peer::status() const {
  const Ran ran = run({"status", "--json"});
  if (ran.code != 0) return {};
  const auto json = nlohmann::json::parse(ran.out);
  Seen seen{json.at("cluster"), json.at("settled")};
  for (const auto& peer : json.at("peers")) {
    seen.members.push_back({peer.at("id"), peer.at("address"), peer.at("state"), peer.at("role"),
                            peer.at("share"), peer.at("records"), peer.at("bytes"), peer.at("tombstones"),
                            peer.at("hints"), peer.value("disk_fault", "")});
  }
  return seen;
}

void Peer::await_death_of(const Peer& other) const {
  eventually(address() + " knows that " + other.address() + " is dead", [&] {
    const Seen seen = status();
    return seen.find(other.advertised) != nullptr && seen.find(other.advertised)->state == "dead";
  });
}

Cluster::Cluster(size_t count, const Words& flags) {
  while (peers_.size() < count) reserve();
  if (count > 0) found(flags);
}

Cluster::~Cluster() {
  if (std::uncaught_exceptions() == 0) return;
  for (const Peer& peer : peers_) std::cerr << "The log of " << peer.address() << ":\n" << peer.log();
}

std::vector<Peer*> Cluster::running() {
  std::vector<Peer*> running;
  for (Peer& peer : peers_) {
    if (peer.runs()) running.push_back(&peer);
  }
  return running;
}

void Cluster::found(Words flags) {
  Words addresses;
  for (const Peer& peer : peers_) addresses.push_back(peer.advertised);
  flags.insert(flags.end(), {"--join", fmt::to_string(fmt::join(addresses, ","))});
  for (Peer& peer : peers_) peer.start(flags);
  settle();
}

Peer& Cluster::add(Words flags) {
  flags.insert(flags.end(), {"--join", running().front()->address()});
  Peer& peer = reserve();
  peer.start(flags);
  return peer;
}

Seen Cluster::settle(size_t dead) {
  Seen first;
  eventually("the cluster settles", [&] {
    const std::vector<Peer*> peers = running();
    first = {};
    return std::ranges::all_of(peers, [&](const Peer* peer) {
      const Seen seen = peer->status();
      if (first.cluster.empty()) first = seen;
      const auto is_well = [&](const Peer* other) {
        const Member* member = seen.find(other->advertised);
        return member != nullptr && member->state == "alive" &&
               (member->role == "member" || member->role == "router");
      };
      return seen.settled && seen.cluster == first.cluster && seen.members.size() == peers.size() + dead &&
             std::ranges::all_of(peers, is_well);
    });
  });
  return first;
}

void Cluster::settle_with(uint64_t records) {
  eventually(fmt::format("the peers hold {} records", records),
             [&] { return settle().total(&Member::records) == records; });
}

}  // namespace gyre::test
