// Runs the real program: peers on free loopback ports, with all their files in a scratch directory.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include <doctest/doctest.h>
#include <fmt/core.h>

#include "base/address.h"
#include "base/scratch_directory.h"
#include "cli/demo/child.h"
#include "cli/demo/port.h"
#include "client/options.h"

namespace gyre::test {

using Words = std::vector<std::string>;

// Polls until `holds`, and fails the test if that takes far longer than even a slow machine needs.
void eventually(std::string_view what, const std::function<bool()>& holds);

inline bool mentions(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }
#define CHECK_MENTIONS(text, part) CHECK_MESSAGE(::gyre::test::mentions(text, part), std::string(text))

Words lines_of(const std::string& text);
// What a JSON pointer leads to: a string as it is, anything else as JSON, and "" if it is missing.
std::string field(const std::string& json, const std::string& pointer);

struct Ran {
  int code = 0;
  std::string out;
  std::string err;
};

// A process in the background.
struct Job {
  cli::Launch launch;
  cli::Child child{launch};

  std::string out() const { return cli::read_file(launch.output); }
  std::string err() const { return cli::read_file(launch.errors); }
  Ran finish();
};

// The working directory, the cache and the temporary directory of all that it starts.
class Sandbox {
 public:
  Sandbox();
  // Fails the test if a sanitizer has complained in any process.
  ~Sandbox();

  const std::filesystem::path& path() const { return directory_.path(); }
  void write(const std::string& name, std::string_view bytes) const;

  Job& start(Words arguments, std::string_view input = "", const Words& more_environment = {});
  Ran run(Words arguments, std::string_view input = "") {
    return start(std::move(arguments), input).finish();
  }
  // A script in which `gyre` is the program.
  Ran shell(const std::string& script);

  // Any program, by its path.
  Job& spawn(Words words, std::string_view input, Words variables);

  // Runs `gyre keygen keys`, and has all later peers and commands use what it makes.
  void secure(const Words& flags = {});

  Words environment;
  Security security;  // With the first admin token, once it is secured.

 private:
  ScratchDirectory directory_;
  std::deque<Job> jobs_;
};

struct Member {
  std::string id;
  Address address;
  std::string state;
  std::string role;
  double share = 0;
  uint64_t records = 0;
  uint64_t bytes = 0;
  uint64_t tombstones = 0;
  uint64_t hints = 0;
  std::string disk_fault;
};

struct Seen {
  std::string cluster;  // Empty if the peer gave no status.
  bool settled = false;
  std::vector<Member> members;

  const Member* find(const Address& address) const;
  uint64_t total(uint64_t Member::* figure) const;
};

// Its port is reserved for as long as the test runs, so that nothing else is ever found there.
class Peer {
 public:
  explicit Peer(Sandbox& sandbox);

  // `gyre node` with this port and these flags.
  void start(const Words& flags = {});
  void kill() { job_->child.kill(); }
  bool runs() const { return job_ != nullptr && !job_->child.exit_code(); }
  Job& job() const { return *job_; }
  std::string log() const { return job_ != nullptr ? job_->err() : ""; }

  // A command with --node naming this peer. `must` also requires success, and returns the output.
  Ran run(Words arguments, std::string_view input = "") const;
  std::string must(Words arguments, std::string_view input = "") const;
  Seen status() const;
  void await_death_of(const Peer& other) const;

  uint16_t port() const { return port_.number(); }
  Address address() const { return fmt::format("{}:{}", host, port()); }
  std::filesystem::path directory() const { return sandbox_.path() / "gyre-data" / std::to_string(port()); }

  // These count from its next start.
  std::string host = "127.0.0.1";
  Address advertised;
  Words launcher;  // A program that runs it.
  Words environment;

 private:
  Sandbox& sandbox_;
  cli::Port port_;
  Job* job_ = nullptr;
};

class Cluster : public Sandbox {
 public:
  // Reserves `count` peers and, unless that is none, founds a cluster of them.
  explicit Cluster(size_t count, const Words& flags = {});
  // Shows the peers' logs if the test has been cut short.
  ~Cluster();

  Peer& operator[](size_t index) { return peers_.at(index); }
  std::vector<Peer*> running();

  // A peer that has not been started.
  Peer& reserve() { return peers_.emplace_back(*this); }
  // Starts all the reserved peers with one --join list, and waits until they have settled.
  void found(Words flags = {});
  // Starts a peer that joins the running ones.
  Peer& add(Words flags = {});

  // Until every running peer sees one settled cluster whose live members are just the running peers, with
  // `dead` more besides.
  Seen settle(size_t dead = 0);
  // The same, and until the members hold `records` between them.
  void settle_with(uint64_t records);

 private:
  std::deque<Peer> peers_;
};

}  // namespace gyre::test
