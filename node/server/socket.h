// One TCP connection, with its buffers. Under TLS they hold plain text, and a Channel stands between
// them and the system.
#pragma once

#include <functional>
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
#include "node/server/limits.h"
#include "security/channel.h"

namespace gyre {

class Socket;

// What the loop and its sockets share.
struct Sockets {
  std::unordered_set<std::shared_ptr<Socket>> all;
  std::vector<std::shared_ptr<Socket>> to_send;
  std::vector<std::shared_ptr<Socket>> to_read;
  std::vector<std::shared_ptr<Socket>> paused;
  Instant now;

  std::shared_ptr<const Tls> tls;  // Null for a peer with no credentials.
  std::string opened;              // What the last read meant, on its way to a socket's input.
  std::function<void(std::string_view line, bool dialled)> on_tls_fault;
  bool winding_down = false;

  ClientLimits limits;
  std::function<void(Refusal)> on_refusal;
  Turnstile for_clients;
  Turnstile for_links;  // Apart, as a client may be waiting for what a link brings.
  size_t open = 0;
  size_t client_bytes = 0;
  std::shared_ptr<Socket> last_to_ask;  // Whether it is crowded. It may have grown since.

  void account_for_last_to_ask();
  void read_clock() { now = std::chrono::time_point_cast<Duration>(std::chrono::steady_clock::now()); }
};

class Socket final : public Connection, public std::enable_shared_from_this<Socket> {
 public:
  using Tcp = boost::asio::ip::tcp;

  Socket(Sockets& sockets, Tcp::socket socket) : sockets_(sockets), socket_(std::move(socket)) {
    ++sockets_.open;
  }

  std::string& output() override;
  size_t unsent_bytes() const override {
    return output_.size() - sent_ + (channel_ ? channel_->unsent().size() : 0);
  }
  bool crowded() override;
  bool may_run_ahead() const override;
  bool deserted() override;
  Trust trust() const override;
  std::string caller() const override;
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
  // Whether it must wait to be read, until another's large request has come.
  bool waits_its_turn();
  void abandon();
  void wind_down();
  bool is_client() const { return state_ == State::open && conversation_ && !conversation_->is_link(); }
  // Whether a client is in the middle of a request, or has yet to be sent a reply.
  bool is_serving() const;

  // It is refused as soon as it proves to be a client, and let off if it says that it is a peer.
  void put_on_probation() { on_probation_ = true; }
  bool on_probation() const { return on_probation_ && state_ != State::closed; }
  // Applies the time limits, and gives back the buffers of a connection that has gone quiet.
  void review();
  // Brings its part of `client_bytes` up to date.
  void account();
  Holding holding() const;
  // Says why, if a reply can be given at this point, and lets go of all that the client sent or is owed.
  void refuse(Refusal why);
  // The same, and closes without waiting for the client to.
  void dismiss(Refusal why);

 private:
  enum class State : uint8_t { dialling, open, closed };

  size_t kept_buffer_bytes() const;
  Awaited awaited() const;
  void trim();
  void received(size_t bytes);
  bool decrypt(size_t bytes);
  void offer_input();
  void resize_input(size_t size);
  void make_room();
  void write_some();
  // Returns whether the system took all that it was offered, so that it may take more.
  bool write_once();
  void close();

  Sockets& sockets_;
  Tcp::socket socket_;
  State state_ = State::dialling;
  std::unique_ptr<Conversation> conversation_;
  std::unique_ptr<Conversation> next_;
  std::unique_ptr<Channel> channel_;
  Address dialled_;  // Empty for a caller.
  Instant dialled_at_;

  std::vector<char> input_;
  size_t heard_ = 0;  // The input lies between these two.
  size_t filled_ = 0;
  bool reading_ = false;
  bool read_was_full_ = true;
  bool paused_ = false;
  bool input_ended_ = false;
  bool hanging_up_ = false;
  bool trimming_ = false;
  bool has_spoken_ = false;

  std::string output_;
  size_t sent_ = 0;
  bool listed_to_send_ = false;
  bool awaiting_room_ = false;
  size_t output_peak_ = 0;  // How much of its capacity has been touched, and so takes memory.

  Vigil vigil_;
  Duration anonymous_for_{};
  size_t accounted_bytes_ = 0;
  size_t unfinished_bytes_ = 0;
  bool waiting_its_turn_ = false;
  bool found_crowded_ = false;
  bool on_probation_ = false;
};

}  // namespace gyre
