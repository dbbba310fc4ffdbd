// Requests that are answered with a Status: the cluster's own, and those for tables and indexes.

#include "base/text.h"
#include "node/doors/http/routes.h"
#include "present/json.h"
#include "present/overview.h"

namespace gyre::http {
namespace {

const Status& status_in(const Reply& reply) { return std::get<Status>(reply.result); }

const Table& table_in(const Reply& reply, const Call& call) {
  const Table* table = status_in(reply).state->table_named(call.table);
  if (table == nullptr) throw Problem(404, "there is no table '" + printable(call.table) + "'");
  return *table;
}

void send_array(Call& call, const auto& items, const auto& json_of) {
  std::string json;
  for (const auto& item : items) {
    json.append(json.empty() ? "" : ",\n").append(json_of(item));
    json.pop_back();
  }
  call.responder.send_json('[' + json + "]\n");
}

void present_table(Call& call, Reply& reply) { call.responder.send_json(table_json(table_in(reply, call))); }

void present_index(Call& call, Reply& reply) {
  const Table& table = table_in(reply, call);
  const Index* index = table.index_named(call.name);
  if (index == nullptr) throw Problem(404, "there is no index '" + printable(call.name) + "'");
  const bool building = !index->ready && call.head().method == "PUT";
  call.responder.send(
      {.status = building ? 202U : 200U, .body = index_json(status_in(reply), table, *index)});
}

void present_nothing(Call& call, Reply&) { call.responder.send({.status = 204}); }

Partitioning partitioning_in(const Parameters& given) {
  return given.choice<Partitioning>("partition",
                                    {{"hash", Partitioning::hash}, {"range", Partitioning::range}});
}

std::unique_ptr<Exchange> inspect(Call& call, Presenter present) {
  return ask(call, call.request(Inspect{}), present);
}

}  // namespace

std::unique_ptr<Exchange> get_status(Call& call) {
  return inspect(call,
                 [](Call& call, Reply& reply) { call.responder.send_json(status_json(status_in(reply))); });
}

std::unique_ptr<Exchange> get_ring(Call& call) {
  return inspect(call, [](Call& call, Reply& reply) {
    call.responder.send_json(ring_json(status_in(reply), call.parameters.text("table")));
  });
}

std::unique_ptr<Exchange> get_hot(Call& call) {
  return inspect(call,
                 [](Call& call, Reply& reply) { call.responder.send_json(hot_json(status_in(reply))); });
}

std::unique_ptr<Exchange> list_tables(Call& call) {
  return inspect(call, [](Call& call, Reply& reply) {
    send_array(call, users_tables(*status_in(reply).state), table_json);
  });
}

std::unique_ptr<Exchange> get_table(Call& call) { return inspect(call, present_table); }

std::unique_ptr<Exchange> create_table(Call& call) {
  const Parameters& given = call.parameters;
  const CreateTable create{
      given.choice<Conflicts>("conflicts", {{"latest", Conflicts::latest}, {"keep", Conflicts::keep}}),
      given.duration("ttl"),
      given.choice<SortKey>(
          "sort_key", {{"none", SortKey::none}, {"string", SortKey::text}, {"number", SortKey::number}}),
      partitioning_in(given), given.list("split_at")};
  return ask(call, call.request(create), present_table);
}

std::unique_ptr<Exchange> drop_table(Call& call) {
  return ask(call, call.request(DropTable{}), present_nothing);
}

std::unique_ptr<Exchange> list_indexes(Call& call) {
  return inspect(call, [](Call& call, Reply& reply) {
    const Table& table = table_in(reply, call);
    send_array(call, table.indexes,
               [&](const Index& index) { return index_json(status_in(reply), table, index); });
  });
}

std::unique_ptr<Exchange> get_index(Call& call) { return inspect(call, present_index); }

std::unique_ptr<Exchange> create_index(Call& call) {
  const std::optional<std::string> field = call.parameters.text("field");
  if (!field) throw Problem(400, "an index needs the parameter 'field'");
  return ask(call,
             call.request(CreateIndex{call.name, *field, call.parameters.flag("global"),
                                      partitioning_in(call.parameters)}),
             present_index);
}

std::unique_ptr<Exchange> drop_index(Call& call) {
  return ask(call, call.request(DropIndex{call.name}), present_nothing);
}

}  // namespace gyre::http
