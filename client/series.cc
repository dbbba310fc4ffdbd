#include "client/series.h"

#include <memory>
#include <utility>

#include "wire/paging.h"

namespace gyre::client {
namespace {

void add_to(Subtotals sum, Dispatcher& dispatcher, const Request& aggregate, OnReply done) {
  dispatcher.submit(aggregate, [&dispatcher, next = aggregate, sum = std::move(sum),
                                done = std::move(done)](Reply&& reply) mutable {
    auto* part = std::get_if<Subtotals>(&reply.result);
    if (part == nullptr) return done(std::move(reply));
    sum.totals.add(part->totals);
    part->plan.examined += sum.plan.examined;
    sum.plan = std::move(part->plan);
    if (part->cursor.empty()) {
      *part = std::move(sum);
      return done(std::move(reply));
    }
    std::get<Aggregate>(next.action).cursor = std::move(part->cursor);
    add_to(std::move(sum), dispatcher, next, std::move(done));
  });
}

}  // namespace

void send_batch(Dispatcher& dispatcher, std::vector<Request> requests, OnReplies done) {
  if (requests.empty()) return done({});
  struct Batch {
    std::vector<Reply> replies;
    size_t missing;
    OnReplies done;
  };
  const auto batch =
      std::make_shared<Batch>(Batch{std::vector<Reply>(requests.size()), requests.size(), std::move(done)});
  for (size_t index = 0; index < requests.size(); ++index) {
    dispatcher.submit(std::move(requests[index]), [batch, index](Reply&& reply) {
      batch->replies[index] = std::move(reply);
      if (--batch->missing == 0) batch->done(std::move(batch->replies));
    });
  }
}

void scan_pages(Dispatcher& dispatcher, const Request& scan, OnEntry visit, OnReply done) {
  dispatcher.submit(scan, [&dispatcher, next = scan, visit = std::move(visit),
                           done = std::move(done)](Reply&& reply) mutable {
    auto* page = std::get_if<Page>(&reply.result);
    if (page == nullptr) return done(std::move(reply));
    const bool more = turn_page(std::get<Scan>(next.action), *page);
    auto unvisited = page->entries.begin();
    bool wanted = true;
    while (wanted && unvisited != page->entries.end()) wanted = visit(std::move(*unvisited++));
    page->entries.erase(page->entries.begin(), unvisited);
    if (!wanted || !more) return done(std::move(reply));
    scan_pages(dispatcher, next, std::move(visit), std::move(done));
  });
}

void add_up(Dispatcher& dispatcher, const Request& aggregate, OnReply done) {
  add_to({}, dispatcher, aggregate, std::move(done));
}

}  // namespace gyre::client
