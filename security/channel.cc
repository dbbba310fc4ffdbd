#include "security/channel.h"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include "base/bytes.h"
#include "security/pem.h"

namespace gyre {
namespace {

// Enough to make a system call cheap, and little enough to stay in the cache until it is made.
constexpr size_t kSealedAtOnce = 128 * kKiB;
constexpr size_t kKeptOutboxBytes = 16 * kKiB;
constexpr size_t kIdleConnectionBytes = 16 * kKiB;
constexpr size_t kBusyConnectionBytes = 64 * kKiB;

bool is_ip_address(const std::string& host) {
  return pem::Owned<ASN1_OCTET_STRING, ASN1_OCTET_STRING_free>(a2i_IPADDRESS(host.c_str())) != nullptr;
}

}  // namespace

// OpenSSL reads and writes the channel's own buffers, which saves a copy each way.
BIO* Channel::attach(Channel* channel) {
  static const BIO_METHOD* const method = [] {
    BIO_METHOD* made = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "channel");
    BIO_meth_set_read_ex(made, [](BIO* stream, char* into, size_t most, size_t* count) {
      std::string_view& inbox = static_cast<Channel*>(BIO_get_data(stream))->inbox_;
      inbox.remove_prefix(*count = inbox.copy(into, most));
      *count == 0 ? BIO_set_retry_read(stream) : BIO_clear_retry_flags(stream);
      return *count == 0 ? 0 : 1;
    });
    BIO_meth_set_write_ex(made, [](BIO* stream, const char* bytes, size_t size, size_t* count) {
      static_cast<Channel*>(BIO_get_data(stream))->outbox_.append(bytes, *count = size);
      return 1;
    });
    BIO_meth_set_ctrl(made,
                      [](BIO*, int command, long, void*) { return command == BIO_CTRL_FLUSH ? 1L : 0L; });
    return made;
  }();
  BIO* stream = BIO_new(method);
  pem::must(stream != nullptr);
  BIO_set_data(stream, channel);
  BIO_set_init(stream, 1);
  return stream;
}

Channel::Channel(std::shared_ptr<const Tls> tls, std::string host)
    : tls_(std::move(tls)), host_(std::move(host)), connection_(SSL_new(tls_->context_)) {
  pem::must(connection_ != nullptr);
  BIO* stream = attach(this);
  SSL_set_bio(connection_, stream, stream);
  SSL_set_app_data(connection_, this);
  if (host_.empty()) {
    SSL_set_accept_state(connection_);
    return;
  }
  SSL_set_verify(connection_, SSL_VERIFY_PEER, nullptr);
  if (!is_ip_address(host_)) SSL_set_tlsext_host_name(connection_, host_.c_str());
  if (tls_->is_peer()) {
    SSL_set_alpn_protos(connection_, reinterpret_cast<const unsigned char*>(kPeerProtocols.data()),
                        kPeerProtocols.size());
  }
  SSL_connect(connection_);
}

Channel::~Channel() { SSL_free(connection_); }

std::optional<std::string> Channel::open(std::string_view sealed, std::string& plain) {
  inbox_ = sealed;
  ERR_clear_error();
  int state = SSL_ERROR_NONE;
  std::array<char, SSL3_RT_MAX_PLAIN_LENGTH> record;
  while (state == SSL_ERROR_NONE && !inbox_.empty()) {
    size_t size = 0;
    if (SSL_read_ex(connection_, record.data(), record.size(), &size) != 1)
      state = SSL_get_error(connection_, 0);
    plain.append(record.data(), size);
  }
  inbox_ = {};
  ended_ = state == SSL_ERROR_ZERO_RETURN;
  const bool failed = state != SSL_ERROR_NONE && state != SSL_ERROR_WANT_READ && !ended_;
  established_ = !failed && (established_ || SSL_is_init_finished(connection_) == 1);
  return failed ? std::optional(diagnosis()) : std::nullopt;
}

std::string Channel::diagnosis() const {
  const int reason = ERR_GET_REASON(ERR_peek_error());
  const std::string error = pem::take_error();
  switch (const long verdict = SSL_get_verify_result(connection_)) {
    case X509_V_OK:
      break;
    case X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY:
    case X509_V_ERR_SELF_SIGNED_CERT_IN_CHAIN:
    case X509_V_ERR_DEPTH_ZERO_SELF_SIGNED_CERT:
      return "its certificate is from another authority, so it may belong to another cluster";
    case X509_V_ERR_HOSTNAME_MISMATCH:
      return fmt::format("its certificate is not for {}", host_);
    case X509_V_ERR_CERT_REJECTED:
      return "its certificate has neither this peer's key nor the name given as --peer-name";
    default:
      return fmt::format("its certificate cannot be verified: {}", X509_verify_cert_error_string(verdict));
  }
  if (reason == SSL_R_WRONG_VERSION_NUMBER) return "it does not speak TLS, so it may have no credentials";
  if (reason == SSL_R_UNSUPPORTED_PROTOCOL) return "it does not speak TLS 1.3";
  if (reason == SSL_R_TLSV1_ALERT_UNKNOWN_CA)
    return "it trusts another authority, so it may belong to another cluster";
  return fmt::format("{}: {}", reason > SSL_AD_REASON_OFFSET ? "it broke off" : "TLS failed", error);
}

size_t Channel::seal(std::string_view plain) {
  if (SSL_in_init(connection_) != 0 || said_end_ || plain.empty() || unsent().size() >= kKeptOutboxBytes)
    return 0;
  const size_t size = std::min(plain.size(), kSealedAtOnce);
  outbox_.reserve(outbox_.size() + size + kKiB);
  size_t taken = 0;
  return SSL_write_ex(connection_, plain.data(), size, &taken) == 1 ? taken : 0;
}

void Channel::seal_end() {
  if (established_ && !std::exchange(said_end_, true)) SSL_shutdown(connection_);
}

void Channel::sent(size_t bytes) {
  sent_ += bytes;
  if (sent_ < unsent().size()) return;
  outbox_.erase(0, std::exchange(sent_, 0));
  if (outbox_.empty() && outbox_.capacity() > kKeptOutboxBytes) outbox_.shrink_to_fit();
}

bool Channel::mid_record() const {
  // Once a record's header has been taken, only the state shows that its body is awaited.
  return SSL_in_init(connection_) != 0 || SSL_has_pending(connection_) == 1 ||
         std::string_view(SSL_rstate_string(connection_)) == "RB";
}

bool Channel::with_peer() const { return established_ && SSL_get0_peer_certificate(connection_) != nullptr; }

size_t Channel::held_bytes() const {
  return outbox_.capacity() + (mid_record() ? kBusyConnectionBytes : kIdleConnectionBytes);
}

}  // namespace gyre
