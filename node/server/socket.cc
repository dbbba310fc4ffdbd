#include "node/server/socket.h"

#include <algorithm>
#include <cstring>

#include <boost/asio/connect.hpp>
#include <fmt/core.h>
#include <netinet/tcp.h>
#include <poll.h>

#include "base/bytes.h"

namespace gyre {
namespace {

namespace asio = boost::asio;
using boost::system::error_code;

constexpr size_t kFirstBufferBytes = 4 * kKiB;
constexpr size_t kKeptBufferBytes = 512 * kKiB;  // A larger buffer is given back once it is empty.
constexpr size_t kTightBufferBytes = 16 * kKiB;  // In its place, when memory is short.
// A sender that is blocked has filled the system's buffer, which holds more than this.
constexpr size_t kBlockedSenderBytes = 32 * kKiB;
// Across a partition TCP tries again ever more rarely, and would be slow to find that it has healed, or that
// the other peer is now elsewhere. A fresh connection finds out at once.
constexpr std::chrono::milliseconds kLongestDial = 3s;
constexpr std::chrono::milliseconds kLongestUnacknowledged = 10s;

void limit_retransmission(Socket::Tcp::socket& socket) {
  const auto limit = static_cast<unsigned>(kLongestUnacknowledged.count());
  setsockopt(socket.native_handle(), IPPROTO_TCP, TCP_USER_TIMEOUT, &limit, sizeof(limit));
}

// What is left of a conversation that has been refused.
class Deaf final : public Conversation {
 public:
  size_t hear(std::string_view input) override { return input.size(); }
};

}  // namespace

void Socket::dial(const HostAndPort& where) {
  conversation_ = std::move(next_);
  dialled_ = where.address();
  dialled_at_ = Instant::max();
  if (sockets_.tls) channel_ = std::make_unique<Channel>(sockets_.tls, where.host);
  auto resolver = std::make_shared<Tcp::resolver>(socket_.get_executor());
  resolver->async_resolve(where.host, std::to_string(where.port), Tcp::resolver::numeric_service,
                          [this, self = shared_from_this(), resolver](
                              error_code error, const Tcp::resolver::results_type& endpoints) {
                            if (error || state_ == State::closed) return close();
                            dialled_at_ = sockets_.now;
                            asio::async_connect(socket_, endpoints,
                                                [this, self](error_code error, const Tcp::endpoint&) {
                                                  error || state_ == State::closed ? close() : opened();
                                                });
                          });
}

void Socket::opened() {
  if (next_) conversation_ = std::move(next_);
  state_ = State::open;
  error_code error;
  if (socket_.set_option(Tcp::no_delay(true), error) ||
      socket_.set_option(Tcp::socket::keep_alive(true), error) || socket_.non_blocking(true, error))
    return close();
  if (conversation_->claims_to_be_link()) limit_retransmission(socket_);
  if (sockets_.winding_down) conversation_->wind_down();
  output();
  offer_input();
}

bool Socket::waits_its_turn() {
  const ClientLimits& limits = sockets_.limits;
  const bool crowded =
      is_client() ? sockets_.client_bytes > limits.crowded_bytes() : limits.memory_is_scarce();
  Turnstile& turnstile = is_client() ? sockets_.for_clients : sockets_.for_links;
  return waiting_its_turn_ = !turnstile.admits(this, unfinished_bytes_, crowded, sockets_.now);
}

void Socket::read() {
  if (state_ == State::closed) return;
  make_room();
  socket_.async_read_some(asio::buffer(input_.data() + filled_, input_.size() - filled_),
                          [this, self = shared_from_this()](error_code error, size_t bytes) {
                            reading_ = false;
                            if (state_ == State::closed) return void(output());
                            sockets_.read_clock();
                            if (error == asio::error::eof) {
                              input_ended_ = true;
                              return hang_up();
                            }
                            if (error && error != asio::error::operation_aborted) return close();
                            received(bytes);
                          });
}

void Socket::received(size_t bytes) {
  vigil_.received(bytes);
  read_was_full_ = filled_ + bytes == input_.size();
  const bool is_first = bytes > 0 && !has_spoken_ && !channel_ && !hanging_up_;
  if (is_first && sockets_.tls && input_[filled_] == kTlsHandshake)
    channel_ = std::make_unique<Channel>(sockets_.tls);
  if (!channel_) {
    filled_ += bytes;
  } else if (!hanging_up_ && !decrypt(bytes)) {
    return;
  }
  has_spoken_ = has_spoken_ || filled_ > 0;
  input_ended_ = channel_ && channel_->ended();
  offer_input();
  if (input_ended_ && !paused_) hang_up();
}

// Puts what they mean in the place of the bytes that have just been read. Returns false if it had to close.
bool Socket::decrypt(size_t bytes) {
  std::string& plain = sockets_.opened;
  plain.clear();
  if (const auto fault = channel_->open({input_.data() + filled_, bytes}, plain)) {
    sockets_.on_tls_fault(fmt::format("cannot talk to {}: {}", caller(), *fault), !dialled_.empty());
    write_once();
    close();
    return false;
  }
  if (unsent_bytes() > 0) output();
  if (filled_ + plain.size() > input_.size()) resize_input(filled_ + plain.size());
  filled_ += plain.copy(input_.data() + filled_, plain.size());
  if (plain.capacity() > 2 * kKeptBufferBytes) std::string().swap(plain);
  return true;
}

// The buffer grows whenever a read has filled it, so a busy connection takes much with each call.
void Socket::make_room() {
  const size_t held = filled_ - heard_;
  const bool was_full = std::exchange(read_was_full_, false) || filled_ == input_.size();
  // Plain text is shorter than what was read, and so never quite fills the buffer.
  const size_t wanted = held + (channel_ ? kFirstBufferBytes : 0);
  if (heard_ > 0) std::memmove(input_.data(), input_.data() + heard_, held);
  heard_ = 0;
  filled_ = held;
  size_t size = input_.size();
  if (std::exchange(trimming_, false) && held < kFirstBufferBytes) {
    size = kFirstBufferBytes;
  } else if (held == 0 && size > kept_buffer_bytes()) {
    size = kept_buffer_bytes();
  } else if (was_full && (wanted >= size || size < kept_buffer_bytes())) {
    size = std::max(size + (size < kKeptBufferBytes ? size : size / 2), kFirstBufferBytes);
  }
  if (size != input_.size()) resize_input(size);
}

void Socket::resize_input(size_t size) {
  std::vector<char> resized(size);
  std::copy_n(input_.begin(), filled_, resized.begin());
  input_ = std::move(resized);
  account();
}

size_t Socket::kept_buffer_bytes() const {
  const bool tight = sockets_.client_bytes > sockets_.limits.tight_bytes() && is_client();
  return tight ? kTightBufferBytes : kKeptBufferBytes;
}

void Socket::offer_input() {
  if (state_ == State::closed) return;
  while (conversation_->listening()) {
    heard_ += conversation_->hear({input_.data() + heard_, hanging_up_ ? 0 : filled_ - heard_});
    if (!next_) break;
    conversation_ = std::move(next_);
    if (conversation_->claims_to_be_link()) limit_retransmission(socket_);
    if (sockets_.winding_down) conversation_->wind_down();
    on_probation_ = on_probation_ && !conversation_->claims_to_be_link();
    if (on_probation_) refuse(Refusal::too_many_clients);
  }
  account();
  // Closing with input unread would reset the connection, and the other end could lose our last words.
  if (hanging_up_) heard_ = filled_;
  if (!conversation_->listening()) return pause();
  if (!input_ended_ && !std::exchange(reading_, true)) sockets_.to_read.push_back(shared_from_this());
}

void Socket::pause() {
  if (!std::exchange(paused_, true)) sockets_.paused.push_back(shared_from_this());
}

void Socket::resume() {
  paused_ = false;
  offer_input();
  if (input_ended_ && !paused_) hang_up();
}

std::string& Socket::output() {
  if (!std::exchange(listed_to_send_, true)) sockets_.to_send.push_back(shared_from_this());
  return output_;
}

void Socket::hang_up() {
  hanging_up_ = true;
  output();
}

void Socket::send() {
  listed_to_send_ = false;
  if (state_ == State::closed) {
    std::string().swap(output_);
    sent_ = 0;
    if (!reading_) input_ = std::vector<char>();
    if (!conversation_ || !conversation_->owes_replies()) sockets_.all.erase(shared_from_this());
    return;
  }
  const auto has_said_all = [&] {
    return state_ == State::open && hanging_up_ && unsent_bytes() == 0 && !conversation_->owes_replies();
  };
  if (hanging_up_ && channel_ && !channel_->established()) return close();
  if (state_ == State::open && !awaiting_room_ && unsent_bytes() > 0) write_some();
  if (channel_ && has_said_all()) {
    channel_->seal_end();
    if (unsent_bytes() > 0) write_some();
  }
  account();
  if (has_said_all()) {
    error_code error;
    if (input_ended_ || socket_.shutdown(Tcp::socket::shutdown_send, error)) close();
  }
}

bool Socket::write_once() {
  std::string_view bytes = std::string_view(output_).substr(sent_);
  if (channel_) {
    sent_ += channel_->seal(bytes);
    bytes = channel_->unsent();
  }
  if (bytes.empty()) return false;
  error_code error;
  const size_t written = socket_.write_some(asio::buffer(bytes), error);
  channel_ ? channel_->sent(written) : void(sent_ += written);
  vigil_.sent(written);
  if (error && error != asio::error::would_block) close();
  return written == bytes.size();
}

void Socket::write_some() {
  while (write_once()) continue;
  output_peak_ = std::max(output_peak_, output_.size());
  if (state_ == State::closed) return;
  if (sent_ >= output_.size() - sent_) output_.erase(0, std::exchange(sent_, 0));
  if (output_.empty() && output_.capacity() > kept_buffer_bytes()) {
    output_.shrink_to_fit();
    output_peak_ = 0;
  }
  const bool blocked = channel_ ? !channel_->unsent().empty() : !output_.empty();
  if (!blocked || std::exchange(awaiting_room_, true)) return;
  socket_.async_wait(Tcp::socket::wait_write, [this, self = shared_from_this()](error_code) {
    awaiting_room_ = false;
    output();
  });
}

void Socket::close() {
  if (std::exchange(state_, State::closed) == State::closed) return;
  error_code ignored;
  std::ignore = socket_.close(ignored);
  --sockets_.open;
  account();
  output();
  if (conversation_) conversation_->closed();
}

void Socket::account() {
  size_t bytes = 0;
  if (is_client()) {
    bytes = (trimming_ ? 0 : input_.size()) + std::max(output_peak_, output_.size()) +
            conversation_->held_bytes() + (channel_ ? channel_->held_bytes() : 0);
  }
  sockets_.client_bytes += bytes - std::exchange(accounted_bytes_, bytes);

  const bool coming = state_ == State::open && (heard_ < filled_ || conversation_->mid_request());
  const size_t unfinished = coming ? filled_ - heard_ + conversation_->held_bytes() : 0;
  if (unfinished >= std::exchange(unfinished_bytes_, unfinished)) return;
  sockets_.for_clients.leave(this);
  sockets_.for_links.leave(this);
}

// Many large replies can be made in one turn, and each must count before the next is allowed.
bool Socket::crowded() {
  sockets_.account_for_last_to_ask();
  sockets_.last_to_ask = shared_from_this();
  found_crowded_ = sockets_.client_bytes > sockets_.limits.crowded_bytes();
  return found_crowded_;
}

bool Socket::may_run_ahead() const {
  const size_t others = sockets_.client_bytes - accounted_bytes_;
  error_code ignored;
  return others + output_.size() < sockets_.limits.spare_bytes() &&
         socket_.available(ignored) >= kBlockedSenderBytes;
}

Trust Socket::trust() const {
  if (!channel_) return Trust::plain;
  return channel_->with_peer() ? Trust::peer : Trust::encrypted;
}

std::string Socket::caller() const {
  error_code ignored;
  return dialled_.empty() ? "a caller at " + socket_.remote_endpoint(ignored).address().to_string()
                          : dialled_;
}

bool Socket::deserted() {
  // Under TLS a client's last bytes are its goodbye, so only the state of the connection tells.
  if (channel_) {
    pollfd poller{socket_.native_handle(), POLLRDHUP};
    return poll(&poller, 1, 0) > 0;
  }
  char next = 0;
  error_code error;
  socket_.receive(asio::buffer(&next, 1), Tcp::socket::message_peek, error);
  return error && error != asio::error::would_block;
}

void Sockets::account_for_last_to_ask() {
  if (const auto socket = std::exchange(last_to_ask, nullptr)) socket->account();
}

Awaited Socket::awaited() const {
  if (awaiting_room_) return Awaited::taking_of_replies;
  if (conversation_->owes_replies()) return found_crowded_ && paused_ ? Awaited::memory : Awaited::nothing;
  if (hanging_up_) return Awaited::goodbye;
  if (paused_ || waiting_its_turn_) return Awaited::nothing;
  if (channel_ && channel_->mid_record()) return Awaited::rest_of_request;
  if (!has_spoken_) return Awaited::first_word;
  return heard_ < filled_ || conversation_->mid_request() ? Awaited::rest_of_request : Awaited::next_request;
}

void Socket::review() {
  if (state_ == State::dialling && dialled_at_ < sockets_.now - kLongestDial) return close();
  if (state_ != State::open || (!is_client() && !hanging_up_)) return;
  // The system reports room only once there is much of it, which would hide a slow reader's progress.
  if (awaiting_room_ && unsent_bytes() > 0) write_some();
  if (state_ != State::open) return;
  if (vigil_.quiet()) trim();
  anonymous_for_ += conversation_->anonymous() ? sockets_.limits.review_interval : 0s;
  if (vigil_.review(awaited(), sockets_.limits)) {
    refuse(Refusal::too_slow);
  } else if (anonymous_for_ >= sockets_.limits.first_word && conversation_->anonymous() && !hanging_up_) {
    refuse(Refusal::no_token);
  }
  account();
}

// The buffer of a read is not ours until that has ended, so it is `make_room` that replaces it.
void Socket::trim() {
  if (unsent_bytes() > 0) return;
  output_.shrink_to_fit();
  output_peak_ = 0;
  if (input_.size() <= kFirstBufferBytes || filled_ - heard_ >= kFirstBufferBytes || !reading_) return;
  trimming_ = true;
  error_code ignored;
  std::ignore = socket_.cancel(ignored);
}

Holding Socket::holding() const {
  if (!is_client()) return {};
  const size_t spare_input = heard_ == filled_ ? input_.size() : 0;
  const size_t spare_output = unsent_bytes() == 0 ? output_peak_ : 0;
  return {accounted_bytes_ - std::min(accounted_bytes_, spare_input + spare_output), vigil_.lag()};
}

void Socket::refuse(Refusal why) {
  if (hanging_up_) return close();
  sockets_.on_refusal(why);
  if (awaiting_room_ || conversation_->owes_replies()) return close();
  output() += conversation_->refusal(why);
  conversation_->closed();
  conversation_ = std::make_unique<Deaf>();
  hang_up();
  heard_ = filled_;
  trimming_ = true;
  error_code ignored;
  std::ignore = socket_.cancel(ignored);
  account();
}

void Socket::dismiss(Refusal why) {
  refuse(why);
  if (state_ == State::open) write_some();
  close();
}

void Socket::wind_down() {
  if (is_client()) conversation_->wind_down();
}

bool Socket::is_serving() const {
  if (!is_client() || conversation_->claims_to_be_link()) return false;
  return unsent_bytes() > 0 || conversation_->owes_replies() ||
         (!hanging_up_ && conversation_->mid_request());
}

void Socket::abandon() {
  conversation_.reset();
  close();
}

}  // namespace gyre
