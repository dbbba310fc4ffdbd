// One end of a TLS connection, without the socket: bytes go in, and bytes come out.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "security/tls.h"

struct bio_st;
struct ssl_st;

namespace gyre {

// The first byte that a TLS client sends.
inline constexpr char kTlsHandshake = '\x16';

class Channel {
 public:
  // With a host it is the caller, and has its first words in `unsent` at once.
  explicit Channel(std::shared_ptr<const Tls> tls, std::string host = "");
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel();

  // Takes all that has arrived, and appends what it means. Returns what is wrong, if anything, and is then of
  // no more use, but for an alert in `unsent`.
  std::optional<std::string> open(std::string_view sealed, std::string& plain);
  // Takes nothing during a handshake or a change of keys, or while much is unsent. Returns how much it took.
  size_t seal(std::string_view plain);
  // Tells the other end that nothing was cut off.
  void seal_end();

  std::string_view unsent() const { return std::string_view(outbox_).substr(sent_); }
  void sent(size_t bytes);

  bool established() const { return established_; }
  // Whether the other end has said that it will send no more.
  bool ended() const { return ended_; }
  // Whether it waits for the rest of a handshake or of a record.
  bool mid_record() const;
  // Whether the other end has proved to be a peer of this cluster.
  bool with_peer() const;
  // Roughly, with OpenSSL's own.
  size_t held_bytes() const;
  const std::string& host() const { return host_; }

 private:
  static bio_st* attach(Channel* channel);
  std::string diagnosis() const;

  std::shared_ptr<const Tls> tls_;
  std::string host_;
  ssl_st* connection_;
  std::string_view inbox_;  // Only within `open`.
  std::string outbox_;
  size_t sent_ = 0;
  bool established_ = false;
  bool ended_ = false;
  bool said_end_ = false;
};

}  // namespace gyre
