// One TCP connection, with its buffers.
#pragma once

#include <memory>
#include <string>
#include <unordered_set>
#include <utility>
#include <vector>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>

#include "base/address.h"
#include "base/time.h"
#include "node/doors/conversation.h"

namespace gyre {

class Socket;

// What the loop and its sockets share.
struct Sockets {
  std::unordered_set<std::shared_ptr<Socket>> all;
  std::vector<std::shared_ptr<Socket>> to_send;
  std::vector<std::shared_ptr<Socket>> to_read;
  std::vector<std::shared_ptr<Socket>> paused;
  Instant now;

  void read_clock() { now = std::chrono::time_point_cast<Duration>(std::chrono::steady_clock::now()); }
};

class Socket final : public Connection, public std::enable_shared_from_this<Socket> {
 public:
  using Tcp = boost::asio::ip::tcp;

  Socket(Sockets& sockets, Tcp::socket socket) : sockets_(sockets), socket_(std::move(socket)) {}

  std::string& output() override;
  size_t unsent_bytes() const override { return output_.size() - sent_; }
  void pause() override;
  void hang_up() override;
  void converse(std::unique_ptr<Conversation> next) override { next_ = std::move(next); }

  // One of these starts it, once it has a conversation.
  void opened();
  void dial(const HostAndPort& where);

  void send();
  bool can_resume() const { return state_ == State::closed || conversation_->listening(); }
  void resume();
  // Takes what has arrived, in one call. Once a turn, so that no sender can keep the loop to itself.
  void read();
  void abandon();

 private:
  enum class State : uint8_t { dialling, open, closed };

  void offer_input();
  void make_room();
  void write_some();
  void close();

  Sockets& sockets_;
  Tcp::socket socket_;
  State state_ = State::dialling;
  std::unique_ptr<Conversation> conversation_;
  std::unique_ptr<Conversation> next_;

  std::vector<char> input_;
  size_t heard_ = 0;  // The input lies between these two.
  size_t filled_ = 0;
  bool reading_ = false;
  bool paused_ = false;
  bool input_ended_ = false;
  bool hanging_up_ = false;

  std::string output_;
  size_t sent_ = 0;
  bool listed_to_send_ = false;
  bool awaiting_room_ = false;
};

}  // namespace gyre
