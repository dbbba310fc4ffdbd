#include "node/doors/redis/results.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

namespace gyre::redis {
namespace {

// Redis counts in milliseconds, and rounds those to the nearest second.
int64_t time_until_expiry(const StepResult& result, WallTime from, bool in_seconds) {
  if (!result.existed) return -2;
  if (result.expires == kNeverExpires) return -1;
  const int64_t milliseconds = std::max<int64_t>((result.expires - from) / 1ms, 0);
  return in_seconds ? (milliseconds + 500) / 1000 : milliseconds;
}

}  // namespace

void say(Form form, const StepResult& result, WallTime now, Writer to) {
  const bool fraction = form == Form::fraction_sum;
  if (result.verdict == Verdict::not_a_number)
    return to.error(fraction ? "value is not a valid float" : kNoInteger);
  if (result.verdict == Verdict::overflow)
    return to.error(fraction ? "increment would produce NaN or Infinity"
                             : "increment or decrement would overflow");
  if (result.verdict == Verdict::too_large) return to.error("string exceeds maximum allowed size (8 MiB)");

  switch (form) {
    case Form::ok:
      return result.verdict == Verdict::applied ? to.ok() : to.null();
    case Form::applied:
      return to.integer(result.verdict == Verdict::applied ? 1 : 0);
    case Form::length:
      return to.integer(static_cast<int64_t>(result.bytes));
    case Form::integer_sum:
      to.out.append(1, ':').append(result.sum).append("\r\n");
      return;
    case Form::fraction_sum:
      return to.bulk(result.sum);
    case Form::existed:
      return to.integer(result.existed ? 1 : 0);
    case Form::value:
      return result.existed ? to.bulk(result.value) : to.null();
    case Form::type:
      return to.status(result.existed ? "string" : "none");
    case Form::seconds_left:
    case Form::milliseconds_left:
      return to.integer(time_until_expiry(result, now, form == Form::seconds_left));
    case Form::second_of_expiry:
    case Form::millisecond_of_expiry:
      return to.integer(time_until_expiry(result, WallTime(), form == Form::second_of_expiry));
  }
}

void Tally::add(const StepResult& result) {
  ++done_;
  existed_ += result.existed ? 1 : 0;
  if (form_ != Form::value || failed()) return;
  if (values_.size() + result.value.size() <= kMaxGatheredBytes)
    return say(form_, result, {}, {values_, protocol_});
  fail(Reply::failure(Outcome::bad_request,
                      "the values have more than 64 MiB in all: ask for fewer keys at once"));
}

void Tally::fail(Reply failure) {
  if (!failed() || failure.outcome == Outcome::unknown) failure_ = std::move(failure);
  std::string().swap(values_);
}

void Tally::finish(bool writes, std::string& out) const {
  const Writer to{out, protocol_};
  if (failed() && writes && done_ > 0) {
    to.failure(Reply::failure(
        Outcome::unknown, fmt::format("applied to {} of the keys. For another, {}", done_, failure_->error)));
  } else if (failed()) {
    to.failure(*failure_);
  } else if (form_ == Form::value) {
    to.array(done_);
    out += values_;
  } else {
    form_ == Form::ok ? to.ok() : to.integer(existed_);
  }
}

}  // namespace gyre::redis
