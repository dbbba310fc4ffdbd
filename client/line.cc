#include "client/line.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "wire/client_codec.h"
#include "wire/framing.h"

namespace gyre::client {
namespace {

constexpr size_t kWriteBytes = 256 * kKiB;

void trim(std::string& buffer) {
  if (buffer.empty() && buffer.capacity() > 4 * kWriteBytes) buffer.shrink_to_fit();
}

// A call that has been held up asks for less time, so that the peer's answer still comes by its deadline.
Duration timeout_left(const Call& call, Instant now) {
  const Duration left = call.deadline - now;
  return std::min(call.request.timeout, std::max<Duration>({left - kGrace / 2, left / 2, 1ms}));
}

}  // namespace

void Line::dialled(Instant now) {
  state_ = State::dialling;
  silent_since_ = now;
}

void Line::connected(std::string_view token) {
  state_ = State::greeting;
  output_ = greeting_line(token.empty() ? "client" : fmt::format("client {}", token));
}

void Line::add(CallPtr call, Instant now) {
  if (!waiting()) silent_since_ = now;
  call->since = now;
  unsent_.push_back(std::move(call));
  ++calls_;
}

std::string_view Line::output(Instant now, size_t most_sent) {
  for (; state_ == State::open && !unsent_.empty(); unsent_.pop_front()) {
    if (sent_.size() >= most_sent || output_.size() >= kWriteBytes) break;
    Call& call = *unsent_.front();
    call.request.timeout = timeout_left(call, now);
    encode_request(call.request, output_);
    sent_.push_back({std::move(unsent_.front()), written_ + output_.size() - output_written_});
  }
  return std::string_view(output_).substr(output_written_);
}

void Line::wrote(size_t bytes) {
  written_ += bytes;
  output_written_ += bytes;
  if (output_written_ < output_.size()) return;
  output_.clear();
  output_written_ = 0;
  trim(output_);
}

std::optional<Line::Fault> Line::hear(std::string_view bytes, Instant now,
                                      absl::FunctionRef<void(CallPtr, Reply&&)> answered) {
  silent_since_ = now;
  input_ += bytes;
  std::string_view rest = input_;
  std::optional<Fault> fault;
  if (state_ == State::greeting) fault = take_welcome(rest);
  if (state_ == State::open) fault = take_replies(rest, answered);
  input_.erase(0, input_.size() - rest.size());
  trim(input_);
  return fault;
}

std::optional<Line::Fault> Line::take_welcome(std::string_view& input) {
  GreetingAnswer answer = take_answer(input);
  if (answer.welcome) state_ = State::open;
  return std::move(answer.rebuff);
}

std::optional<Line::Fault> Line::take_replies(std::string_view& input,
                                              absl::FunctionRef<void(CallPtr, Reply&&)> answered) {
  while (const auto frame = take_frame(input)) {
    parted_ = frame->empty();
    if (parted_) return Fault{"it is stopping"};
    std::optional<Reply> reply = decode_reply(*frame);
    if (!reply) return Fault{"its reply is malformed"};
    // A peer speaks unasked only to say why it is hanging up.
    if (sent_.empty()) return Fault{"it refused: " + printable(reply->error)};
    CallPtr call = std::move(sent_.front().call);
    sent_.pop_front();
    if (!call) continue;
    --calls_;
    answered(std::move(call), std::move(*reply));
  }
  if (next_frame_is_too_long(input)) return Fault{"its reply is too long"};
  return std::nullopt;
}

std::vector<Line::Withdrawn> Line::withdraw(absl::FunctionRef<bool(const Call&, bool sent)> test) {
  std::vector<Withdrawn> taken;
  size_t written_whole = 0;
  for (Sent& sent : sent_) {
    if (!sent.call || !test(*sent.call, true)) continue;
    taken.push_back({std::move(sent.call), true});
    if (sent.end <= written_ && !parted_) written_whole = taken.size();
  }
  for (CallPtr& call : unsent_) {
    if (test(*call, false)) taken.push_back({std::move(call), false});
  }
  std::erase(unsent_, nullptr);
  calls_ -= taken.size();
  if (calls_ == 0 && !taken.empty()) {
    for (size_t index = written_whole; index < taken.size(); ++index) taken[index].may_arrive = false;
    *this = Line();
  }
  return taken;
}

std::vector<Line::Withdrawn> Line::close() {
  std::vector<Withdrawn> taken = withdraw([](const Call&, bool) { return true; });
  *this = Line();
  return taken;
}

}  // namespace gyre::client
