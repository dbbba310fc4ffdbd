// The protocol on one connection, without the socket: the greeting, the frames, and which calls the peer may
// have seen. Nothing is sent before the peer's welcome, so no request is entrusted to a hung peer or a
// stranger.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <absl/functional/function_ref.h>

#include "client/call.h"
#include "wire/framing.h"

namespace gyre::client {

class Line {
 public:
  enum class State : uint8_t { closed, dialling, greeting, open };

  struct Withdrawn {
    CallPtr call;
    bool may_arrive = false;
  };

  using Fault = Rebuff;

  void dialled(Instant now);
  void connected(std::string_view token);
  void add(CallPtr call, Instant now);

  // What is to be written next. Calls are encoded only as they are about to go.
  std::string_view output(Instant now, size_t most_sent);
  void wrote(size_t bytes);

  // Returns what is wrong with the input, if anything. The line is of no use after that.
  std::optional<Fault> hear(std::string_view bytes, Instant now,
                            absl::FunctionRef<void(CallPtr, Reply&&)> answered);

  // Takes out the calls that pass `test`, which is told whether each has been sent. Their replies will be
  // dropped. If that leaves no other call, the line closes.
  std::vector<Withdrawn> withdraw(absl::FunctionRef<bool(const Call&, bool sent)> test);
  std::vector<Withdrawn> close();

  State state() const { return state_; }
  size_t calls() const { return calls_; }
  // Whether it is waiting for the peer to do anything.
  bool waiting() const { return state_ != State::closed && (state_ != State::open || calls_ > 0); }
  // When the peer was last heard, or when the wait for it began.
  Instant silent_since() const { return silent_since_; }

 private:
  struct Sent {
    CallPtr call;  // Null once withdrawn.
    uint64_t end;  // Of its frame, among all the bytes of this connection.
  };

  std::optional<Fault> take_welcome(std::string_view& input);
  std::optional<Fault> take_replies(std::string_view& input,
                                    absl::FunctionRef<void(CallPtr, Reply&&)> answered);

  State state_ = State::closed;
  std::deque<CallPtr> unsent_;
  std::deque<Sent> sent_;
  size_t calls_ = 0;
  std::string input_;
  std::string output_;
  size_t output_written_ = 0;
  uint64_t written_ = 0;
  bool parted_ = false;  // The peer has said that it began none of the calls that are left.
  Instant silent_since_;
};

}  // namespace gyre::client
