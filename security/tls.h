// Whom one end of a TLS 1.3 connection believes, and what it shows of itself.
//
// A certificate must first lead to one of the given authorities. Since those may sign for others too, that is
// not enough:
//   - A client wants one that is for the host that it called.
//   - A peer wants one with its own key, or with the name that the operator gave for all peers.
//   - Either takes one from an authority of `gyre keygen`, which has signed nothing else.
// So no peer's identity depends on its address.
#pragma once

#include <memory>
#include <string>
#include <string_view>

struct ssl_ctx_st;
struct x509_store_ctx_st;

namespace gyre {

// Peers ask for this application protocol. Only then is a certificate asked of the caller, so that browsers
// do not prompt for one.
inline constexpr std::string_view kPeerProtocols = "\x09gyre-peer";

class Tls {
 public:
  // Both take PEM text, and throw std::invalid_argument with the cause if it cannot work.
  static std::shared_ptr<const Tls> for_peer(std::string_view credentials, const std::string& peer_name);
  static std::shared_ptr<const Tls> for_client(std::string_view authorities);

  Tls();
  Tls(const Tls&) = delete;
  Tls& operator=(const Tls&) = delete;
  ~Tls();

  // The rest is of a peer's own credentials.
  bool is_peer() const;
  // Whether a stock client would take the certificate for this host.
  bool covers(const std::string& host) const;
  int days_left() const;
  // Empty if they have none.
  const std::string& first_token_hash() const { return first_token_hash_; }

 private:
  friend class Channel;

  static int verify(x509_store_ctx_st* chain, void* self);

  ssl_ctx_st* context_;
  std::string peer_name_;
  std::string first_token_hash_;
};

}  // namespace gyre
