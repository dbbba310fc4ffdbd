// The two sides of an open connection: the socket, and whatever protocol is being spoken on it.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

namespace gyre {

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
};

class Connection {
 public:
  virtual ~Connection() = default;

  // What is appended here is sent at the end of the loop's turn, in one call.
  virtual std::string& output() = 0;
  virtual size_t unsent_bytes() const = 0;
  // Has `hear` called as soon as the conversation is listening, whether or not anything arrives.
  virtual void pause() = 0;
  // Closes once all that is owed has been sent. Nothing more is heard.
  virtual void hang_up() = 0;
  // Takes effect when the current conversation's `hear` returns.
  virtual void converse(std::unique_ptr<Conversation> next) = 0;
};

}  // namespace gyre
