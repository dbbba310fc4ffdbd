#include "security/tls.h"

#include <array>
#include <stdexcept>

#include <fmt/core.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include "base/text.h"
#include "security/channel.h"
#include "security/pem.h"

namespace gyre {
namespace {

constexpr const char* kFastestCiphersFirst =
    "TLS_AES_128_GCM_SHA256:TLS_AES_256_GCM_SHA384:TLS_CHACHA20_POLY1305_SHA256";

bool is_for_host(X509* certificate, const std::string& host) {
  return X509_check_ip_asc(certificate, host.c_str(), 0) == 1 ||
         X509_check_host(certificate, host.data(), host.size(), 0, nullptr) == 1;
}

bool bears_name(X509* certificate, const std::string& name) {
  constexpr unsigned kExactly = X509_CHECK_FLAG_NO_WILDCARDS | X509_CHECK_FLAG_NEVER_CHECK_SUBJECT;
  // To OpenSSL, a leading dot stands for any subdomain.
  return !name.empty() && !name.starts_with('.') &&
         X509_check_host(certificate, name.data(), name.size(), kExactly, nullptr) == 1;
}

// It goes by the authority that we were given, at the end of the chain, whose name no caller can choose.
bool is_from_keygen(X509_STORE_CTX* verified) {
  const auto* chain = X509_STORE_CTX_get0_chain(verified);
  const X509* authority = sk_X509_value(chain, sk_X509_num(chain) - 1);
  std::array<char, 64> organisation{};
  X509_NAME_get_text_by_NID(X509_get_subject_name(authority), NID_organizationName, organisation.data(),
                            organisation.size());
  return std::string_view(organisation.data()) == pem::kKeygenOrganisation;
}

int choose_protocol(SSL* connection, const unsigned char** chosen, unsigned char* size,
                    const unsigned char* offered, unsigned offered_size, void*) {
  if (std::string_view(reinterpret_cast<const char*>(offered), offered_size) != kPeerProtocols)
    return SSL_TLSEXT_ERR_NOACK;
  *size = offered[0];
  *chosen = offered + 1;
  SSL_set_verify(connection, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
  return SSL_TLSEXT_ERR_OK;
}

void trust(SSL_CTX* context, const pem::Bundle& bundle) {
  for (const pem::Certificate& authority : bundle.authorities)
    pem::must(X509_STORE_add_cert(SSL_CTX_get_cert_store(context), authority.get()) == 1);
}

// As other peers will, so that the fault is found where it can be put right.
void verify_own(SSL_CTX* context, X509* own) {
  const pem::Owned<X509_STORE_CTX, X509_STORE_CTX_free> chain(X509_STORE_CTX_new());
  pem::must(X509_STORE_CTX_init(chain.get(), SSL_CTX_get_cert_store(context), own, nullptr) == 1 &&
            X509_VERIFY_PARAM_set1(X509_STORE_CTX_get0_param(chain.get()), SSL_CTX_get0_param(context)) == 1);
  if (X509_verify_cert(chain.get()) == 1) return;
  throw std::invalid_argument(
      fmt::format("its certificate cannot be verified: {}",
                  X509_verify_cert_error_string(X509_STORE_CTX_get_error(chain.get()))));
}

}  // namespace

Tls::Tls() : context_(SSL_CTX_new(TLS_method())) {
  // With no tickets there is no resumption, so every connection shows a certificate that is good today. One
  // that is good for a server is good for a peer that calls, since public authorities issue no other kind.
  pem::must(context_ != nullptr && SSL_CTX_set_min_proto_version(context_, TLS1_3_VERSION) == 1 &&
            SSL_CTX_set_ciphersuites(context_, kFastestCiphersFirst) == 1 &&
            SSL_CTX_set_num_tickets(context_, 0) == 1 &&
            SSL_CTX_set_purpose(context_, X509_PURPOSE_SSL_SERVER) == 1 &&
            X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context_), X509_V_FLAG_PARTIAL_CHAIN) == 1);
  SSL_CTX_set_options(context_, SSL_OP_CIPHER_SERVER_PREFERENCE | SSL_OP_PRIORITIZE_CHACHA);
  SSL_CTX_set_mode(context_, SSL_MODE_RELEASE_BUFFERS);
  SSL_CTX_set_cert_verify_callback(context_, verify, this);
}

Tls::~Tls() { SSL_CTX_free(context_); }

std::shared_ptr<const Tls> Tls::for_peer(std::string_view credentials, const std::string& peer_name) {
  pem::Bundle bundle = pem::parse(credentials);
  if (!bundle.key) throw std::invalid_argument("it has no private key. `gyre keygen` makes credentials");
  if (!bundle.own) throw std::invalid_argument("it has no certificate for its private key");
  if (!peer_name.empty() && !bears_name(bundle.own.get(), peer_name)) {
    throw std::invalid_argument(
        fmt::format("its certificate lacks '{}', the name given as --peer-name", printable(peer_name)));
  }
  const auto tls = std::make_shared<Tls>();
  tls->peer_name_ = peer_name;
  tls->first_token_hash_ = bundle.first_token_hash;
  trust(tls->context_, bundle);
  verify_own(tls->context_, bundle.own.get());
  if (SSL_CTX_use_certificate(tls->context_, bundle.own.get()) != 1 ||
      SSL_CTX_use_PrivateKey(tls->context_, bundle.key.get()) != 1)
    throw std::invalid_argument("its certificate cannot be used: " + pem::take_error());
  for (const pem::Certificate& authority : bundle.authorities) {
    if (X509_self_signed(authority.get(), 0) != 1)
      pem::must(SSL_CTX_add1_chain_cert(tls->context_, authority.get()) == 1);
  }
  SSL_CTX_set_mode(tls->context_, SSL_MODE_NO_AUTO_CHAIN);
  SSL_CTX_set_alpn_select_cb(tls->context_, choose_protocol, nullptr);
  return tls;
}

std::shared_ptr<const Tls> Tls::for_client(std::string_view authorities) {
  const pem::Bundle bundle = pem::parse(authorities);
  if (bundle.authorities.empty()) throw std::invalid_argument("it has no certificate in PEM");
  const auto tls = std::make_shared<Tls>();
  trust(tls->context_, bundle);
  return tls;
}

int Tls::verify(X509_STORE_CTX* chain, void* self) {
  if (X509_verify_cert(chain) != 1) return 0;
  if (is_from_keygen(chain)) return 1;
  const Tls& tls = *static_cast<const Tls*>(self);
  X509* shown = X509_STORE_CTX_get0_cert(chain);
  const auto* connection =
      static_cast<const SSL*>(X509_STORE_CTX_get_ex_data(chain, SSL_get_ex_data_X509_STORE_CTX_idx()));
  const bool believed =
      tls.is_peer() ? bears_name(shown, tls.peer_name_) ||
                          EVP_PKEY_eq(X509_get0_pubkey(shown), SSL_CTX_get0_privatekey(tls.context_)) == 1
                    : is_for_host(shown, static_cast<const Channel*>(SSL_get_app_data(connection))->host());
  if (!believed)
    X509_STORE_CTX_set_error(chain, tls.is_peer() ? X509_V_ERR_CERT_REJECTED : X509_V_ERR_HOSTNAME_MISMATCH);
  return believed ? 1 : 0;
}

bool Tls::is_peer() const { return SSL_CTX_get0_certificate(context_) != nullptr; }

bool Tls::covers(const std::string& host) const {
  return is_for_host(SSL_CTX_get0_certificate(context_), host);
}

int Tls::days_left() const {
  int days = 0;
  int seconds = 0;
  ASN1_TIME_diff(&days, &seconds, nullptr, X509_get0_notAfter(SSL_CTX_get0_certificate(context_)));
  return days;
}

}  // namespace gyre
