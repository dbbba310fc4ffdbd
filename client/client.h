// A blocking client of the native protocol. One thread at a time may use it, and it works only while it is
// being called. Every failure of a request is an outcome in its reply.
//
// Requests for one record take effect in the order given, and all others run side by side. A request goes on
// to another peer only if it is a read, or surely was not applied: a write whose reply is lost ends as
// Outcome::unknown.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/address.h"
#include "client/clock.h"
#include "client/options.h"

namespace gyre {

class Client {
 public:
  // Connects when it must. Throws std::invalid_argument if one of `peers` is not an address, or `security`
  // cannot be used.
  explicit Client(const std::vector<Address>& peers = {}, Routing routing = Routing::given,
                  const Security& security = {});
  Client(Client&&) noexcept;
  Client& operator=(Client&&) noexcept;
  // Drops whatever has been submitted and not waited for.
  ~Client();

  // Returns within about a second of the request's timeout. Like the calls that follow, it also waits for
  // all that has been submitted.
  Reply send(Request request);

  Reply get(std::string key, const RequestOptions& options = {});
  Reply put(std::string key, std::string value, const RequestOptions& options = {});
  Reply erase(std::string key, const RequestOptions& options = {});
  Reply increment(std::string key, int64_t by = 1, const RequestOptions& options = {});
  // Not a transaction: each request has its own reply, in the same order.
  std::vector<Reply> batch(std::vector<Request> requests);
  // Visits the entries of page after page, up to the scan's `limit` in all. `visit` may use this client.
  Reply scan(Scan scan, OnEntry visit, const RequestOptions& options = {});
  // The reply has the Subtotals of the whole selection.
  Reply aggregate(Aggregate aggregate, const RequestOptions& options = {});

  // For a stream of requests. They go out in groups, and the last of them only in `wait`. It blocks while
  // 1,024 requests or 16 MiB are pending. `on_reply` is called from within this or a later call, in the order
  // in which replies come. If it throws, that call throws the same, once all pending requests have ended.
  void submit(Request request, OnReply on_reply);
  void wait();

  // The peer that gave the last reply. Nothing if none did, so that the failure is the client's own.
  std::optional<Address> peer() const;
  // Keeps the connection if its peer is among the new ones.
  void set_peers(const std::vector<Address>& peers);
  // Hangs up on the first of the given peers, and puts it last.
  void move_on();

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace gyre
