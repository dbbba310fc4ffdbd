// What --json prints. Each function returns one object on one line of ASCII, with its newline.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "wire/request.h"

namespace gyre::cli {

// A key or a value that is not UTF-8 comes as `key_base64` or `value_base64`.
std::string entry_json(std::string_view key, const Entry& entry, std::span<const Hop> path = {});
std::string write_json(std::string_view key, const Stamp& version, std::span<const Hop> path);

std::string status_json(const Status& status);
std::string ring_json(const Status& status);
std::string location_json(const Status& status, std::string_view key);
std::string settings_json(const Settings& settings);

}  // namespace gyre::cli
