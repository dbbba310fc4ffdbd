// The client for programs that use Asio. It makes the promises of client/client.h, and each call takes a
// completion token, with the signature void(Reply) unless it says otherwise.
//
// It does its work on the executor, which must run one handler at a time: a strand, or an io_context with one
// thread. Calls may come from any thread. Requests past 1,024 or 16 MiB wait in the client, unsent, so a
// producer bounds its memory by awaiting its replies.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <boost/asio/async_result.hpp>
#include <boost/asio/dispatch.hpp>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/post.hpp>

#include "client/engine.h"
#include "client/series.h"

namespace gyre {

class AsyncClient {
  // Has `start` called on the executor, with the dispatcher and a function that completes the operation.
  template <class Result, class Token, class Start>
  auto launch(Token&& token, Start start) {
    const auto initiate = [engine = engine_, executor = executor_](auto handler, Start start) {
      auto work = boost::asio::make_work_guard(handler, executor);
      auto complete = [handler = std::move(handler), work = std::move(work)](Result&& result) mutable {
        boost::asio::dispatch(work.get_executor(),
                              [handler = std::move(handler), result = std::move(result)]() mutable {
                                std::move(handler)(std::move(result));
                              });
      };
      boost::asio::dispatch(executor,
                            [engine, start = std::move(start), complete = std::move(complete)]() mutable {
                              start(engine->dispatcher(), std::move(complete));
                              engine->run_by_itself();
                            });
    };
    return boost::asio::async_initiate<Token, void(Result)>(initiate, token, std::move(start));
  }

 public:
  using executor_type = boost::asio::any_io_executor;

  // Connects when it must. Throws std::invalid_argument if one of `peers` is not an address, or `security`
  // cannot be used.
  AsyncClient(executor_type executor, const std::vector<Address>& peers, Routing routing,
              const Security& security = {})
      : executor_(std::move(executor)),
        engine_(std::make_shared<client::Engine>(executor_, peers, routing, security)) {}
  AsyncClient(const AsyncClient&) = delete;
  AsyncClient& operator=(const AsyncClient&) = delete;
  ~AsyncClient() { close(); }  // NOLINT(bugprone-exception-escape): only with no memory, or a null executor.

  executor_type get_executor() const { return executor_; }

  // Pending and later requests end at once: as unknown if they are writes that may have arrived, and
  // otherwise as unavailable.
  void close() {
    boost::asio::dispatch(executor_, [engine = engine_] {
      engine->dispatcher().shut();
      engine->run_by_itself();
    });
  }

  template <class Token>
  auto async_send(Request request, Token&& token) {
    return launch<Reply>(std::forward<Token>(token),
                         [request = std::move(request)](client::Dispatcher& to, OnReply done) mutable {
                           to.submit(std::move(request), std::move(done));
                         });
  }

  // For another table or other options, give async_send a RequestOptions::request.
  template <class Token>
  auto async_get(std::string key, Token&& token) {
    return async_send({Get{std::move(key)}}, std::forward<Token>(token));
  }
  template <class Token>
  auto async_put(std::string key, std::string value, Token&& token) {
    return async_send({Put{std::move(key), std::move(value)}}, std::forward<Token>(token));
  }
  template <class Token>
  auto async_erase(std::string key, Token&& token) {
    return async_send({Delete{std::move(key)}}, std::forward<Token>(token));
  }
  template <class Token>
  auto async_increment(std::string key, int64_t by, Token&& token) {
    return async_send({Increment{std::move(key), by}}, std::forward<Token>(token));
  }

  // Completes with void(std::vector<Reply>).
  template <class Token>
  auto async_batch(std::vector<Request> requests, Token&& token) {
    return launch<std::vector<Reply>>(
        std::forward<Token>(token), [requests = std::move(requests), executor = executor_](
                                        client::Dispatcher& to, client::OnReplies done) mutable {
          if (!requests.empty()) return client::send_batch(to, std::move(requests), std::move(done));
          boost::asio::post(executor, [done = std::move(done)]() mutable { done({}); });
        });
  }

  // `visit` is called on the client's executor.
  template <class Token>
  auto async_scan(Scan scan, OnEntry visit, const RequestOptions& options, Token&& token) {
    return launch<Reply>(std::forward<Token>(token),
                         [request = options.request(std::move(scan)), visit = std::move(visit)](
                             client::Dispatcher& to, OnReply done) mutable {
                           client::scan_pages(to, request, std::move(visit), std::move(done));
                         });
  }

  template <class Token>
  auto async_aggregate(Aggregate aggregate, const RequestOptions& options, Token&& token) {
    return launch<Reply>(std::forward<Token>(token), [request = options.request(std::move(aggregate))](
                                                         client::Dispatcher& to, OnReply done) {
      client::add_up(to, request, std::move(done));
    });
  }

 private:
  executor_type executor_;
  std::shared_ptr<client::Engine> engine_;
};

}  // namespace gyre
