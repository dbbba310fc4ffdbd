// Writes a key through the installed library's blocking client, and reads it through the other.
#include <iostream>

#include <boost/asio/io_context.hpp>
#include <gyre/client/async_client.h>
#include <gyre/client/client.h>

// NOLINTNEXTLINE(bugprone-exception-escape): any exception should fail the test.
int main(int argc, char** argv) {
  const std::vector<gyre::Address> peers(argv + 1, argv + argc);
  gyre::Client(peers).put("greeting", "hello");

  boost::asio::io_context io;
  gyre::AsyncClient client(io.get_executor(), peers, gyre::Routing::ring);
  client.async_get("greeting", [](const gyre::Reply& reply) {
    const gyre::Entry* entry = gyre::entry_in(reply);
    std::cout << (entry != nullptr ? entry->value : reply.error) << '\n';
  });
  io.run();
}
