// What --json prints. Each function returns one object on one line of ASCII, with its newline.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <nlohmann/json_fwd.hpp>

#include "present/atlas.h"
#include "present/entry_json.h"
#include "present/statistics.h"
#include "wire/request.h"

namespace gyre {

using Json = nlohmann::ordered_json;

std::string json_line(const Json& object);
// Sets `name`, or `name_base64` if the bytes are not UTF-8.
void set_bytes(Json& object, const std::string& name, std::string_view bytes);

struct JsonFault {
  size_t offset = 0;
  std::string cause;  // Printable.
};
// The first place at which a text is not JSON. It is slow, and meant for a text that was already refused.
std::optional<JsonFault> find_json_fault(std::string_view text);

std::string status_json(const Status& status);
// Of one table, or of all.
std::string ring_json(const Status& status, const std::optional<std::string>& table = {});
std::string location_json(const Status& status, const Location& location);
std::string hot_json(const Status& status);
std::string outlook_json(const Status& status);
std::string settings_json(const Settings& settings);
std::string table_json(const Table& table);
std::string index_json(const Status& status, const Table& table, const Index& index,
                       const std::optional<Coverage>& coverage = {});
// With the peers that were asked, if the request had a trace.
std::string plan_json(const Plan& plan, std::span<const Hop> path = {});

}  // namespace gyre
