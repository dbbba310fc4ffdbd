#include "client/client.h"

#include <exception>
#include <utility>

#include <boost/asio/io_context.hpp>

#include "client/engine.h"
#include "client/series.h"

namespace gyre {
namespace {

constexpr size_t kSubmittedTogether = 128;

template <class Result>
auto store_in(Result& result) {
  return [&result](Result&& given) { result = std::move(given); };
}

}  // namespace

// The user's code runs between Asio's handlers and never inside one, so it may call the client again.
class Client::Loop {
 public:
  Loop(const std::vector<Address>& peers, Routing routing, const Security& security)
      : engine_(std::make_shared<client::Engine>(io_.get_executor(), peers, routing, security)) {}

  client::Dispatcher& dispatcher() { return engine_->dispatcher(); }

  void note_submitted() {
    // A callback's requests are sent by the call that runs it. Otherwise callbacks could nest without end.
    if (running_ || (++unsent_ < kSubmittedTogether && !dispatcher().full())) return;
    unsent_ = 0;
    io_.restart();
    io_.poll();
    engine_->advance();
    run_while([this] { return dispatcher().has_replies() || dispatcher().full(); });
  }

  void wait() {
    run_while([this] { return dispatcher().pending() > 0; });
  }

 private:
  // Pending calls may point into the frames that an exception would unwind, so it waits for them all.
  void run_while(const auto& needed) {
    const bool nested = std::exchange(running_, true);
    std::exception_ptr thrown;
    while (thrown ? dispatcher().pending() > 0 : needed()) {
      try {
        if (!dispatcher().deliver()) await_event();
      } catch (...) {
        if (!thrown) thrown = std::current_exception();
      }
    }
    running_ = nested;
    if (thrown) std::rethrow_exception(thrown);
  }

  void await_event() {
    unsent_ = 0;
    engine_->advance();
    if (dispatcher().has_replies()) return;
    io_.restart();
    io_.run_one();
  }

  boost::asio::io_context io_{1};
  std::shared_ptr<client::Engine> engine_;
  size_t unsent_ = 0;
  bool running_ = false;
};

Client::Client(const std::vector<Address>& peers, Routing routing, const Security& security)
    : loop_(std::make_unique<Loop>(peers, routing, security)) {}
Client::Client(Client&&) noexcept = default;
Client& Client::operator=(Client&&) noexcept = default;
Client::~Client() = default;

Reply Client::send(Request request) {
  Reply reply;
  loop_->dispatcher().submit(std::move(request), store_in(reply));
  wait();
  return reply;
}

Reply Client::get(std::string key, const RequestOptions& options) {
  return send(options.request(Get{std::move(key)}));
}

Reply Client::put(std::string key, std::string value, const RequestOptions& options) {
  return send(options.request(Put{std::move(key), std::move(value)}));
}

Reply Client::erase(std::string key, const RequestOptions& options) {
  return send(options.request(Delete{std::move(key)}));
}

Reply Client::increment(std::string key, int64_t by, const RequestOptions& options) {
  return send(options.request(Increment{std::move(key), by}));
}

std::vector<Reply> Client::batch(std::vector<Request> requests) {
  std::vector<Reply> replies;
  client::send_batch(loop_->dispatcher(), std::move(requests), store_in(replies));
  wait();
  return replies;
}

Reply Client::scan(Scan scan, OnEntry visit, const RequestOptions& options) {
  Reply reply;
  client::scan_pages(loop_->dispatcher(), options.request(std::move(scan)), std::move(visit),
                     store_in(reply));
  wait();
  return reply;
}

Reply Client::aggregate(Aggregate aggregate, const RequestOptions& options) {
  Reply reply;
  client::add_up(loop_->dispatcher(), options.request(std::move(aggregate)), store_in(reply));
  wait();
  return reply;
}

void Client::submit(Request request, OnReply on_reply) {
  loop_->dispatcher().submit(std::move(request), std::move(on_reply));
  loop_->note_submitted();
}

void Client::wait() { loop_->wait(); }

std::optional<Address> Client::peer() const { return loop_->dispatcher().peer(); }

void Client::set_peers(const std::vector<Address>& peers) { loop_->dispatcher().set_peers(peers); }

void Client::move_on() { loop_->dispatcher().move_on(); }

}  // namespace gyre
