#include "node/server/socket.h"

#include <algorithm>
#include <cstring>

#include <boost/asio/connect.hpp>

#include "base/bytes.h"

namespace gyre {
namespace {

namespace asio = boost::asio;
using boost::system::error_code;

constexpr size_t kFirstBufferBytes = 4 * kKiB;
constexpr size_t kKeptBufferBytes = 512 * kKiB;  // A larger buffer is given back once it is empty.

}  // namespace

void Socket::dial(const HostAndPort& where) {
  conversation_ = std::move(next_);
  auto resolver = std::make_shared<Tcp::resolver>(socket_.get_executor());
  resolver->async_resolve(where.host, std::to_string(where.port), Tcp::resolver::numeric_service,
                          [this, self = shared_from_this(), resolver](
                              error_code error, const Tcp::resolver::results_type& endpoints) {
                            if (error || state_ == State::closed) return close();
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
  if (socket_.set_option(Tcp::no_delay(true), error) || socket_.non_blocking(true, error)) return close();
  output();
  offer_input();
}

void Socket::read() {
  if (state_ == State::closed) return;
  make_room();
  socket_.async_read_some(asio::buffer(input_.data() + filled_, input_.size() - filled_),
                          [this, self = shared_from_this()](error_code error, size_t bytes) {
                            if (state_ == State::closed) return;
                            reading_ = false;
                            sockets_.read_clock();
                            if (error == asio::error::eof) {
                              input_ended_ = true;
                              return hang_up();
                            }
                            if (error) return close();
                            filled_ += bytes;
                            offer_input();
                          });
}

// The buffer doubles whenever a read has filled it, so a busy connection takes much with each call.
void Socket::make_room() {
  const size_t held = filled_ - heard_;
  const bool was_full = filled_ == input_.size();
  if (heard_ > 0) std::memmove(input_.data(), input_.data() + heard_, held);
  heard_ = 0;
  filled_ = held;
  if (held == 0 && input_.size() > kKeptBufferBytes) {
    input_ = std::vector<char>(kKeptBufferBytes);
  } else if (was_full && (held == input_.size() || input_.size() < kKeptBufferBytes)) {
    input_.resize(std::max(2 * input_.size(), kFirstBufferBytes));
  }
}

void Socket::offer_input() {
  if (state_ == State::closed) return;
  while (conversation_->listening()) {
    heard_ += conversation_->hear({input_.data() + heard_, hanging_up_ ? 0 : filled_ - heard_});
    if (!next_) break;
    conversation_ = std::move(next_);
  }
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
    output_.clear();
    sent_ = 0;
    if (!conversation_ || !conversation_->owes_replies()) sockets_.all.erase(shared_from_this());
    return;
  }
  if (state_ == State::dialling || awaiting_room_) return;
  if (unsent_bytes() > 0) write_some();
  if (state_ == State::open && hanging_up_ && unsent_bytes() == 0 && !conversation_->owes_replies()) {
    error_code error;
    if (input_ended_ || socket_.shutdown(Tcp::socket::shutdown_send, error)) close();
  }
}

void Socket::write_some() {
  error_code error;
  sent_ += socket_.write_some(asio::buffer(output_.data() + sent_, unsent_bytes()), error);
  if (error && error != asio::error::would_block) return close();
  if (sent_ >= unsent_bytes()) output_.erase(0, std::exchange(sent_, 0));
  if (output_.empty()) {
    if (output_.capacity() > kKeptBufferBytes) output_.shrink_to_fit();
    return;
  }
  awaiting_room_ = true;
  socket_.async_wait(Tcp::socket::wait_write, [this, self = shared_from_this()](error_code) {
    awaiting_room_ = false;
    output();
  });
}

void Socket::close() {
  if (std::exchange(state_, State::closed) == State::closed) return;
  error_code ignored;
  std::ignore = socket_.close(ignored);
  output();
  if (conversation_) conversation_->closed();
}

void Socket::abandon() {
  conversation_.reset();
  close();
}

}  // namespace gyre
