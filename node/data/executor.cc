#include "node/data/executor.h"

#include <utility>

namespace gyre {

void Executor::start(Job&& job, Request&& request, ReplyTo reply_to) {
  if (!context_.view.has_table_of(job.key)) return reply_to(reply_to_write(table_was_dropped()));
  if (request.conditional()) {
    if (!keeps_conflicts(job))
      return transactor_.start(std::move(job), std::move(request), std::move(reply_to));
    reply_to(Reply::failure(Outcome::bad_request,
                            "a table that keeps conflicts has no conditions and no counters. "
                            "Put with the --context of a get instead"));
  } else if (Put* put = std::get_if<Put>(&request.action)) {
    Unstamped draft{
        RecordKind::value, std::move(put->value),
        put->expires.value_or(context_.view.table_of(job.key).expiry(context_.clock.now(), put->ttl))};
    write(std::move(job), std::move(draft), put->context, std::move(reply_to));
  } else if (const Delete* erase = std::get_if<Delete>(&request.action)) {
    write(std::move(job), {}, erase->context, std::move(reply_to));
  } else {
    get(std::move(job), std::move(reply_to));
  }
}

// A value that has expired is deleted before anyone is told, so that no slower clock can show it again.
void Executor::get(Job job, ReplyTo reply_to) {
  Job terms{{}, job.consistency, job.deadline, job.trace};
  coordinator_.read(std::move(job), [this, terms, reply_to = std::move(reply_to)](Result&& result) mutable {
    const WallTime now = context_.clock.now();
    if (result.outcome == Outcome::done && terms.consistency != Consistency::one && result.record &&
        result.record.view().kind() == RecordKind::value && result.record.view().expires() <= now) {
      terms.key = result.record.key();
      return transactor_.start(std::move(terms), {Get{}}, std::move(reply_to));
    }
    reply_to(reply_to_get(std::move(result), now));
  });
}

void Executor::write(Job&& job, Unstamped&& draft, const std::string& context, ReplyTo reply_to) {
  const bool siblings = keeps_conflicts(job);
  std::optional<VersionVector> replaced = context.empty() ? std::nullopt : parse_context(job.key, context);
  if (!context.empty() && (!siblings || !replaced)) {
    return reply_to(Reply::failure(
        Outcome::bad_request,
        siblings ? "the context does not come from a get of this key"
                 : "only a table made with --conflicts keep takes a context. Use --if-version"));
  }
  const bool indexed = context_.view.table_of(job.key).has_global_index();
  if (indexed && job.consistency == Consistency::one) {
    return reply_to(Reply::failure(
        Outcome::bad_request,
        "a table with a global index needs a quorum for each write, and cannot use --consistency one"));
  }
  Done done = [this, old = indexed ? context_.store.copy_of(job.key) : Record(),
               reply_to = std::move(reply_to)](Result&& result) {
    if (old && result.outcome == Outcome::done) coordinator_.poster().retire(old, result.record.stamp());
    reply_to(reply_to_write(std::move(result)));
  };
  if (siblings)
    return sibling_writer_.start(std::move(job), std::move(draft), std::move(replaced), std::move(done));
  if (job.consistency != Consistency::one)
    return coordinator_.write(std::move(job), std::move(draft), std::move(done));

  const Instant deadline = job.deadline;
  coordinator_.write(hints_.hurried(std::move(job)), std::move(draft),
                     [this, deadline, done = std::move(done)](Result&& result) {
                       hints_.stand_in(std::move(result), deadline, done);
                     });
}

bool Executor::keeps_conflicts(const Job& job) const {
  return context_.view.table_of(job.key).conflicts == Conflicts::keep;
}

}  // namespace gyre
