#pragma once

#include <stdexcept>
#include <string>

#include "wire/request.h"

namespace gyre::cli {

// Ends a command with a message and the outcome's exit code. Bad usage is a std::invalid_argument.
struct Failure : std::runtime_error {
  Failure(Outcome outcome, const std::string& message) : std::runtime_error(message), outcome(outcome) {}

  Outcome outcome;
};

// The result of a request that was done. Throws a Failure for any other reply.
template <class Result>
const Result& result_of(const Reply& reply) {
  if (reply.outcome != Outcome::done) throw Failure(reply.outcome, reply.error);
  if (const auto* result = std::get_if<Result>(&reply.result)) return *result;
  throw Failure(Outcome::failed, "the peer's reply does not fit the request");
}

}  // namespace gyre::cli
