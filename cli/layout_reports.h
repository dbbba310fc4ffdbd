// What `ring`, `locate`, `hot` and `plan` print for people.
#pragma once

#include <optional>
#include <string>

#include "present/atlas.h"
#include "present/outlook.h"

namespace gyre::cli {

// Of one table, or of all.
std::string ring_report(const Status& status, const std::optional<std::string>& table = {});
std::string location_report(const Status& status, const Location& location);
std::string hot_report(const Status& status);
std::string outlook_report(const Status& status);

}  // namespace gyre::cli
