// Every path that a peer serves. openapi.json describes the same ones.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "node/doors/http/exchange.h"

namespace gyre::http {

// Either answers at once and returns null, or returns what will.
using Handler = std::unique_ptr<Exchange>(Call&);

struct Route {
  std::string_view method;  // GET stands for HEAD too.
  // {table} is one segment. Any other variable is the rest of the path, with any slashes in it.
  std::string_view path;
  Handler* handler;
  std::vector<std::string_view> parameters;
  uint64_t max_body_bytes = 0;
  bool streams = false;
  bool open = false;  // It tells nothing of the data, so anyone may ask, by any name and with any query.
};

std::span<const Route> routes();

// Sets the call's table and name. If there is no such route, it answers and returns null.
const Route* find_route(Call& call, std::string_view path);

// keys.cc
Handler get_key, put_key, delete_key, increment_key, locate_key;
// queries.cc
Handler scan_records, aggregate_records;
// batches.cc
Handler run_batch, load_records;
// cluster.cc
Handler get_status, get_ring, get_hot, list_tables, get_table, create_table, drop_table;
Handler list_indexes, get_index, create_index, drop_index;
// pages.cc
Handler get_health, get_readiness, get_metrics, get_description, get_dashboard;

}  // namespace gyre::http
