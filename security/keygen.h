// Makes a cluster's credentials: one key and one certificate that all its peers share, and a first token.
//
// The authority that signs the certificate is made for the purpose, and its key is never written anywhere. So
// it vouches for this cluster and can never vouch for anything else, and a browser may safely trust it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gyre {

// The contents of three files.
struct Keys {
  std::string credentials;  // For peers. It has only the hash of the token.
  std::string authority;    // For clients.
  std::string token;
};

inline constexpr int kCertificateDays = 3650;

// The certificate is for `hosts` and for loopback. Throws std::invalid_argument if one is not a host.
Keys generate_keys(const std::vector<std::string>& hosts, int days = kCertificateDays);
// From an operator's own key, certificate and authorities, in PEM. Throws std::invalid_argument.
Keys adopt_keys(std::string_view text);

}  // namespace gyre
