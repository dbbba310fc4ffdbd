// Jobs of many requests. Each calls `done` once, from Dispatcher::deliver.
#pragma once

#include <vector>

#include "client/dispatcher.h"

namespace gyre::client {

using OnReplies = absl::AnyInvocable<void(std::vector<Reply>&&)>;

// The replies are in the order of the requests. With none, `done` is called at once.
void send_batch(Dispatcher& dispatcher, std::vector<Request> requests, OnReplies done);
// Ends with the first failure, or else with the last page, emptied of the entries that were visited.
void scan_pages(Dispatcher& dispatcher, const Request& scan, OnEntry visit, OnReply done);
// Ends with the first failure, or else with the sum of all the Subtotals.
void add_up(Dispatcher& dispatcher, const Request& aggregate, OnReply done);

}  // namespace gyre::client
