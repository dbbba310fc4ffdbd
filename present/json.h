// What --json prints. Each function returns one object on one line of ASCII, with its newline.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include <nlohmann/json_fwd.hpp>

#include "wire/request.h"

namespace gyre {

using Json = nlohmann::ordered_json;

std::string json_line(const Json& object);
// Sets `name`, or `name_base64` if the bytes are not UTF-8.
void set_bytes(Json& object, const std::string& name, std::string_view bytes);

// Bytes that are not UTF-8 come as `key_base64`, `value_base64` or `siblings_base64`.
std::string entry_json(std::string_view key, const Entry& entry, std::span<const Hop> path = {});
std::string write_json(std::string_view key, const Entry& written, std::span<const Hop> path);

std::string status_json(const Status& status);
std::string ring_json(const Status& status);
std::string location_json(const Status& status, std::string_view stored);
std::string settings_json(const Settings& settings);
std::string table_json(const Table& table);

}  // namespace gyre
