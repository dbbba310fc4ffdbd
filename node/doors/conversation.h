// The two sides of an open connection: the socket, and whatever protocol is being spoken on it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "base/bytes.h"

namespace gyre {

// From this size, a reply is put off or refused while the peer is crowded. Only a read has one.
inline constexpr size_t kLargeReplyBytes = 64 * kKiB;

// Why a peer gives up on a client. What it was sending is not applied, but for the start of an HTTP load.
enum class Refusal : uint8_t { too_slow, no_memory, too_many_clients, no_token };

constexpr std::string_view explain(Refusal refusal) {
  if (refusal == Refusal::too_slow) return "the rest of the request did not arrive in time";
  if (refusal == Refusal::no_token) return "no good token was shown in time";
  if (refusal == Refusal::no_memory)
    return "this peer has no more memory for its clients' requests. Try again, or try another peer";
  return "this peer has as many clients as it can take. Close some, or try another peer";
}

class Conversation {
 public:
  virtual ~Conversation() = default;

  // Returns how much it used. The rest is offered again, with whatever arrives next.
  virtual size_t hear(std::string_view input) = 0;
  // While it is not, nothing is read, and so the sender is pushed back.
  virtual bool listening() const { return true; }
  // While it does, it is kept, even if the connection has closed.
  virtual bool owes_replies() const { return false; }
  virtual void closed() {}
  // The peer is about to stop. It should finish what it has begun, and send its client elsewhere.
  virtual void wind_down() {}

  // A link to another peer is exempt from the limits on clients, which the rest of these serve.
  virtual bool is_link() const { return false; }
  // One that says it is a link is let in when there is no room for clients, so that it can prove it.
  virtual bool claims_to_be_link() const { return is_link(); }
  // Roughly the memory that it holds: parts of requests, and replies that are not yet output. Must be quick.
  virtual size_t held_bytes() const { return 0; }
  // Whether `hear` has used a part of a request, and the rest is still to come.
  virtual bool mid_request() const { return false; }
  // Whether it needs a token and has yet to show a good one, and so may not keep its seat for long.
  virtual bool anonymous() const { return false; }
  // Its last words, as a reply in its protocol. Asked for only when it owes no replies, perhaps before it
  // has heard anything.
  virtual std::string refusal(Refusal) const { return {}; }
};

// What TLS has shown of the other end.
enum class Trust : uint8_t { plain, encrypted, peer };

class Connection {
 public:
  virtual ~Connection() = default;

  // What is appended here is sent at the end of the loop's turn, in one call.
  virtual std::string& output() = 0;
  virtual size_t unsent_bytes() const = 0;
  // Whether clients' buffers are nearly out of memory, so that a large reply should be put off or refused.
  virtual bool crowded() { return false; }
  // Whether the client is still sending much, and there is memory to spare for replies that it has not taken.
  virtual bool may_run_ahead() const { return false; }
  // Whether the client has closed its side, with nothing left to read. It tells even while nothing is heard.
  virtual bool deserted() { return false; }
  virtual Trust trust() const { return Trust::plain; }
  // For the log: the other end's host.
  virtual std::string caller() const { return {}; }
  // Has `hear` called as soon as the conversation is listening, whether or not anything arrives.
  virtual void pause() = 0;
  // Closes once all that is owed has been sent. Nothing more is heard.
  virtual void hang_up() = 0;
  // Takes effect when the current conversation's `hear` returns.
  virtual void converse(std::unique_ptr<Conversation> next) = 0;
};

}  // namespace gyre
