// What the commands about the cluster print for people.
#pragma once

#include <string>
#include <string_view>

#include "wire/status.h"

namespace gyre::cli {

// In a few words: "settled", "moving data, 40%" or "settling".
std::string activity(const Status& status);

std::string status_report(const Status& status);
std::string ring_report(const Status& status);
std::string location_report(const Status& status, std::string_view key);
std::string settings_report(const Settings& settings);

}  // namespace gyre::cli
