// Keys and certificates as OpenSSL holds them, and as PEM text. Only this folder includes it.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <openssl/x509.h>

namespace gyre::pem {

template <auto Release>
struct Releaser {
  void operator()(auto* object) const { Release(object); }
};
template <class Object, auto Release>
using Owned = std::unique_ptr<Object, Releaser<Release>>;

using Key = Owned<EVP_PKEY, EVP_PKEY_free>;
using Certificate = Owned<X509, X509_free>;

// The organisation in the name of an authority that `gyre keygen` made.
inline constexpr const char* kKeygenOrganisation = "Gyre keygen";

struct Bundle {
  Key key;
  Certificate own;  // The key's.
  std::vector<Certificate> authorities;
  std::string first_token_hash;
};

// The blocks may come in any order, with any text between them. Throws std::invalid_argument.
Bundle parse(std::string_view text);
std::string spell(const Bundle& bundle);
std::string spell(const std::vector<Certificate>& certificates);

// The cause of OpenSSL's last failure on this thread, which it then forgets.
std::string take_error();
// Throws std::runtime_error for a call that fails only if OpenSSL itself is broken or out of memory.
void must(bool succeeded);

}  // namespace gyre::pem
