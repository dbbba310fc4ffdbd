#include "client/connection.h"

#include <optional>
#include <utility>

#include <boost/asio/connect.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/read.hpp>
#include <boost/asio/read_until.hpp>
#include <boost/asio/write.hpp>
#include <poll.h>

#include "base/text.h"
#include "wire/framing.h"

namespace gyre {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;

constexpr size_t kMaxWelcomeBytes = 512;

}  // namespace

struct Connection::Socket {
  asio::io_context context{1};
  tcp::socket stream{context};

  // Runs the operation that `start` begins, and returns its result.
  template <class Result = size_t>
  Result await(Instant deadline, const auto& start) {
    std::optional<std::pair<error_code, Result>> end;
    start([&](error_code error, Result result) { end.emplace(error, std::move(result)); });
    context.restart();
    context.run_until(deadline);
    if (!end) {
      // An operation that completes at the last moment must count, or a write could be sent twice.
      stream.close();
      context.restart();
      context.poll();
      if (!end || end->first) throw ConnectionError("no answer in time");
    }
    if (end->first == asio::error::eof) throw ConnectionError("connection closed");
    if (end->first) throw ConnectionError(end->first.message());
    return std::move(end->second);
  }

  void connect(const HostAndPort& target, Instant deadline) {
    tcp::resolver resolver(context);
    const auto endpoints = await<tcp::resolver::results_type>(deadline, [&](auto done) {
      resolver.async_resolve(target.host, std::to_string(target.port), tcp::resolver::numeric_service, done);
    });
    await<tcp::endpoint>(deadline, [&](auto done) { asio::async_connect(stream, endpoints, done); });
    stream.set_option(tcp::no_delay(true));
  }

  void write(std::string_view bytes, Instant deadline) {
    await(deadline, [&](auto done) { asio::async_write(stream, asio::buffer(bytes), done); });
  }

  std::string read(size_t count, Instant deadline) {
    std::string bytes(count, '\0');
    await(deadline, [&](auto done) { asio::async_read(stream, asio::buffer(bytes), done); });
    return bytes;
  }

  std::string read_line(Instant deadline) {
    std::string line;
    await(deadline, [&](auto done) {
      asio::async_read_until(stream, asio::dynamic_buffer(line, kMaxWelcomeBytes), '\n', done);
    });
    return line;
  }
};

Connection::Connection(const Address& address, Instant deadline) : socket_(std::make_unique<Socket>()) {
  socket_->connect(parse_address(address), deadline);
  socket_->write(kClientGreeting, deadline);
  std::string answer;
  try {
    answer = socket_->read(kProtocolName.size(), deadline);
  } catch (const ConnectionError& error) {
    throw ConnectionError(std::string(error.what()) + ", so it is stuck or is not a Gyre peer");
  }
  if (answer != kProtocolName) throw ConnectionError("what listens there is not a Gyre peer");
  answer += socket_->read_line(deadline);
  if (answer != kWelcome)
    throw ConnectionError("it refused: " + printable(answer.substr(0, answer.find('\n'))));
}

Connection::~Connection() = default;

bool Connection::closed() {
  // A peer never speaks unasked, so anything to read is the end of the stream.
  pollfd watched{.fd = socket_->stream.native_handle(), .events = POLLIN};
  return poll(&watched, 1, 0) != 0;
}

void Connection::write_frame(std::string_view frame_with_length, Instant deadline) {
  socket_->write(frame_with_length, deadline);
}

std::string Connection::read_frame(Instant deadline) {
  const auto length = load_big<uint32_t>(socket_->read(kFrameHeaderBytes, deadline).data());
  if (length > kMaxFrameBytes) throw ConnectionError("its reply is too long");
  return socket_->read(length, deadline);
}

}  // namespace gyre
