#include "security/keygen.h"

#include <algorithm>
#include <cctype>
#include <stdexcept>
#include <utility>

#include <fmt/core.h>
#include <openssl/rand.h>
#include <openssl/x509v3.h>

#include "base/text.h"
#include "security/pem.h"
#include "security/tls.h"
#include "security/token.h"

namespace gyre {
namespace {

using pem::must;

constexpr int kDaysOfSlack = 2;  // For clocks that are behind.
constexpr size_t kMaxHostBytes = 253;

bool is_host_name(std::string_view name) {
  if (name.starts_with("*.")) name.remove_prefix(2);
  const auto fits = [](unsigned char c) { return std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.'; };
  return name.size() <= kMaxHostBytes && std::ranges::all_of(name, fits) && !name.starts_with('.') &&
         !name.ends_with('.') && name.find("..") == std::string_view::npos &&
         name.find_first_not_of("0123456789.") != std::string_view::npos;
}

std::string alternative_name(std::string host) {
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  if (pem::Owned<ASN1_OCTET_STRING, ASN1_OCTET_STRING_free>(a2i_IPADDRESS(host.c_str())) &&
      host.find_first_of(", ") == std::string::npos)
    return "IP:" + host;
  if (is_host_name(host)) return "DNS:" + host;
  throw std::invalid_argument(
      fmt::format("'{}' is not a host name or an IP address. Give it without a port", printable(host)));
}

uint64_t random_serial() {
  uint64_t serial = 0;
  must(RAND_bytes(reinterpret_cast<unsigned char*>(&serial), sizeof(serial)) == 1);
  return serial;
}

struct Party {
  Party(const std::string& name, int days) {
    X509* own = certificate.get();
    must(key && own != nullptr && X509_set_version(own, X509_VERSION_3) == 1 &&
         ASN1_INTEGER_set_uint64(X509_get_serialNumber(own), random_serial()) == 1 &&
         X509_time_adj_ex(X509_getm_notBefore(own), -kDaysOfSlack, 0, nullptr) != nullptr &&
         X509_time_adj_ex(X509_getm_notAfter(own), days, 0, nullptr) != nullptr &&
         X509_set_pubkey(own, key.get()) == 1);
    for (const auto& [field, text] : {std::pair{"O", pem::kKeygenOrganisation}, {"CN", name.c_str()}}) {
      must(X509_NAME_add_entry_by_txt(X509_get_subject_name(own), field, MBSTRING_ASC,
                                      reinterpret_cast<const unsigned char*>(text), -1, -1, 0) == 1);
    }
  }

  void certify(const Party& subject, std::vector<std::pair<int, std::string>> extensions) const {
    X509* made = subject.certificate.get();
    must(X509_set_issuer_name(made, X509_get_subject_name(certificate.get())) == 1);
    X509V3_CTX context{};
    X509V3_set_ctx(&context, certificate.get(), made, nullptr, nullptr, 0);
    extensions.emplace_back(NID_subject_key_identifier, "hash");
    if (&subject != this) extensions.emplace_back(NID_authority_key_identifier, "keyid");
    for (const auto& [kind, value] : extensions) {
      const pem::Owned<X509_EXTENSION, X509_EXTENSION_free> extension(
          X509V3_EXT_conf_nid(nullptr, &context, kind, value.c_str()));
      must(extension && X509_add_ext(made, extension.get(), -1) == 1);
    }
    must(X509_sign(made, key.get(), EVP_sha256()) > 0);
  }

  pem::Key key{EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256")};  // Browsers do not take Ed25519.
  pem::Certificate certificate{X509_new()};
};

Keys with_first_token(pem::Bundle bundle) {
  const std::string token = make_token();
  bundle.first_token_hash = hash_token(token);
  return {pem::spell(bundle), pem::spell(bundle.authorities), token + '\n'};
}

}  // namespace

Keys generate_keys(const std::vector<std::string>& hosts, int days) {
  std::string names = "DNS:localhost,IP:127.0.0.1,IP:::1";
  for (const std::string& host : hosts) names += ',' + alternative_name(host);

  Party authority(fmt::format("Gyre cluster {:016x}", random_serial()), days);
  Party peer("Gyre peer", days);
  authority.certify(authority, {{NID_basic_constraints, "critical,CA:TRUE,pathlen:0"},
                                {NID_key_usage, "critical,keyCertSign"}});
  authority.certify(peer, {{NID_basic_constraints, "critical,CA:FALSE"},
                           {NID_key_usage, "critical,digitalSignature"},
                           {NID_ext_key_usage, "serverAuth,clientAuth"},
                           {NID_subject_alt_name, names}});
  pem::Bundle bundle{std::move(peer.key), std::move(peer.certificate)};
  bundle.authorities.push_back(std::move(authority.certificate));
  return with_first_token(std::move(bundle));
}

Keys adopt_keys(std::string_view text) {
  Tls::for_peer(text, "");
  return with_first_token(pem::parse(text));
}

}  // namespace gyre
