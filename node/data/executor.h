// Carries out a request for one key at this peer, by whichever flow it needs.
#pragma once

#include "node/atomic/transactor.h"
#include "node/data/coordinator.h"
#include "node/data/hints.h"
#include "node/data/sibling_writer.h"

namespace gyre {

class Executor {
 public:
  Executor(const Context& context, Coordinator& coordinator, Transactor& transactor, Hints& hints)
      : context_(context), coordinator_(coordinator), transactor_(transactor), hints_(hints) {}

  void start(Job&& job, Request&& request, ReplyTo reply_to);
  void get(Job job, ReplyTo reply_to);

  size_t bytes_in_flight() const {
    return coordinator_.bytes_in_flight() + transactor_.bytes_in_flight() + sibling_writer_.bytes_in_flight();
  }

 private:
  void write(Job&& job, Unstamped&& draft, const std::string& context, ReplyTo reply_to);
  bool keeps_conflicts(const Job& job) const;

  const Context& context_;
  Coordinator& coordinator_;
  Transactor& transactor_;
  Hints& hints_;
  SiblingWriter sibling_writer_{context_, coordinator_, hints_};
};

}  // namespace gyre
