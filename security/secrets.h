// The files that hold credentials and tokens. Each function throws std::invalid_argument, which names the
// file and never quotes from it.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace gyre {

std::string read_small_file(const std::filesystem::path& path);
// The same, unless every user of the machine has access to it.
std::string read_private_file(const std::filesystem::path& path);
// Without the spaces, line ends or byte-order mark that an editor may have added.
std::string read_token(const std::filesystem::path& path);

// A new file, durable and for its owner alone. It never replaces one.
void create_private_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace gyre
