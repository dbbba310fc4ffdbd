// The Asio client, on a real peer.

#include <thread>

#include <boost/asio/bind_executor.hpp>
#include <boost/asio/deferred.hpp>
#include <boost/asio/strand.hpp>
#include <boost/asio/use_future.hpp>

#include "client/async_client.h"
#include "examples/asio.cc"
#include "tests/process/harness.h"
#include "tests/process/socket.h"

namespace gyre::test {
namespace {

namespace asio = boost::asio;

TEST_CASE("Asio calls take callbacks and deferred, and complete later, on the handler's executor") {
  Cluster cluster(1);
  CHECK(count_visits({cluster[0].address()}) == 3);

  asio::io_context io;
  AsyncClient client(io.get_executor(), {cluster[0].address()}, Routing::ring);
  const auto strand = asio::make_strand(io);
  Words seen;
  auto get = client.async_get("home", asio::deferred);
  client.async_increment("home", 40, [&, only_movable = std::make_unique<int>()](const Reply&) {
    client.async_batch({}, [&](const std::vector<Reply>& replies) {
      seen.push_back(std::to_string(replies.size()));
      std::move(get)(asio::bind_executor(strand, [&](const Reply& reply) {
        CHECK(strand.running_in_this_thread());
        seen.push_back(std::get<Entry>(reply.result).value);
      }));
    });
    CHECK(seen.empty());
  });
  io.run();
  CHECK(seen == Words{"0", "42"});
}

TEST_CASE("Asio calls give futures to other threads, with the client on a strand") {
  Cluster cluster(1);
  asio::io_context io;
  const std::array<std::jthread, 2> threads = [&] {
    const auto run = [&io, work = asio::make_work_guard(io)](const std::stop_token& stop) {
      const std::stop_callback halt(stop, [&] { io.stop(); });
      io.run();
    };
    return std::array{std::jthread(run), std::jthread(run)};
  }();
  AsyncClient client(asio::make_strand(io), {cluster[0].address()}, Routing::ring);

  std::vector<std::future<Reply>> puts;
  while (puts.size() < 200)
    puts.push_back(client.async_put(std::to_string(puts.size()), "{}", asio::use_future));
  for (std::future<Reply>& put : puts) CHECK(put.get().outcome == Outcome::done);
  CHECK(client.async_erase("0", asio::use_future).get().outcome == Outcome::done);

  size_t visited = 0;
  client.async_scan({}, [&](Entry&&) { return ++visited > 0; }, {}, asio::use_future).get();
  CHECK(visited == 199);
  const Reply sum = client.async_aggregate({}, {}, asio::use_future).get();
  CHECK(std::get<Subtotals>(sum.result).totals.groups.at(term_of(Tag::null)).count == 199);
}

TEST_CASE("destroying an Asio client ends its requests, and a handler that throws loses no other") {
  const auto hung = cli::Port::reserve();
  Socket::listen(*hung);
  asio::io_context io;
  std::vector<Outcome> outcomes;
  {
    AsyncClient client(io.get_executor(), {std::to_string(hung->number())}, Routing::given);
    for (const char* key : {"a", "b"}) {
      client.async_send({.action = Put{key, "v"}, .timeout = 1h}, [&](const Reply& reply) {
        outcomes.push_back(reply.outcome);
        if (outcomes.size() == 1) throw std::range_error("the user's own");
      });
    }
    io.run_for(50ms);
  }
  CHECK_THROWS_AS(io.run(), std::range_error);
  io.run();
  CHECK(outcomes == std::vector(2, Outcome::unavailable));
}

}  // namespace
}  // namespace gyre::test
