#include "security/token.h"

#include <array>

#include <fmt/format.h>
#include <openssl/rand.h>
#include <openssl/sha.h>

#include "base/assert.h"

namespace gyre {
namespace {

constexpr std::string_view kTokenPrefix = "gyre_";
constexpr size_t kTokenEntropyBytes = 32;

}  // namespace

std::string make_token() {
  std::array<unsigned char, kTokenEntropyBytes> secret{};
  const int made = RAND_priv_bytes(secret.data(), secret.size());
  GYRE_ASSERT(made == 1);
  return fmt::format("{}{:02x}", kTokenPrefix, fmt::join(secret, ""));
}

bool is_token(std::string_view text) {
  return text.size() == kTokenPrefix.size() + 2 * kTokenEntropyBytes && text.starts_with(kTokenPrefix) &&
         text.find_first_not_of("0123456789abcdef", kTokenPrefix.size()) == std::string_view::npos;
}

std::string hash_token(std::string_view token) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> hash{};
  SHA256(reinterpret_cast<const unsigned char*>(token.data()), token.size(), hash.data());
  return {hash.begin(), hash.end()};
}

}  // namespace gyre
