// A token is 256 random bits, spelt so that it needs no quoting in a shell, a URL or a header. Nobody can
// guess one, so a plain hash is enough to store.
#pragma once

#include <string>
#include <string_view>

namespace gyre {

std::string make_token();
bool is_token(std::string_view text);
std::string hash_token(std::string_view token);

}  // namespace gyre
