#include "node/sync/range_sync.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace gyre {
namespace {

constexpr uint64_t kFewRecords = 128;  // Listing so many costs about as much as one more comparison.
constexpr uint64_t kFewRecordsThatDiffer = 512;  // Splitting those would cost a round trip for each part.
constexpr uint64_t kFewBytes = kMiB;
constexpr size_t kPiecesInGentleStep = 16;
constexpr uint64_t kBusyRequestsPerSecond = 1000;  // For each peer.
constexpr Duration kLookAtLoadEvery = 100ms;
constexpr Duration kAfterRefusal = 20ms;
constexpr Duration kAskAgainAfter = 300ms;
constexpr Duration kGiveUpAfter = 5s;

}  // namespace

RangeSync::RangeSync(const Context& context, Throttle& throttle, PeerId source,
                     const std::vector<Scope>& scopes, Sink sink)
    : context_(context), throttle_(throttle), source_(source), sink_(std::move(sink)) {
  for (const Scope& scope : scopes | std::views::reverse)
    stretches_.push_back({scope, 1 / static_cast<double>(scopes.size())});
}

double RangeSync::progress() const {
  double left = 0;
  for (const Stretch& stretch : stretches_) left += stretch.share;
  return std::max(1 - left, 0.0);
}

bool RangeSync::advance() {
  if (state_ != State::running) return false;
  const Instant now = context_.now();
  if (stretches_.empty()) {
    if (context_.store.synced() >= written_) state_ = State::done;
  } else if (context_.gossip.dead(source_) || (question_ != 0 && now >= asked_at_ + kGiveUpAfter)) {
    state_ = State::failed;
  } else if (question_ != 0) {
    if (now >= repeat_at_ || asked_in_ != context_.view.epoch()) ask();
  } else if (throttle_.open() && (!sink_.store || (!context_.store.backlogged() && context_.view.saved())) &&
             throttle_.take_step(now)) {
    question_ = context_.post.next_id();
    asked_at_ = now;
    if (throttle_.gentle()) narrow();
    ask();
    return true;
  }
  return false;
}

// Under many writes a digest is not free, at either end: all that is buffered in its range must be filed
// first.
void RangeSync::narrow() {
  Stretch& rest = stretches_.back();
  size_t pieces = 0;
  const std::optional<Piece> beyond = context_.store.summaries().first(
      rest.scope.range, [&](std::string_view, const Summary&) { return ++pieces > kPiecesInGentleStep; });
  if (!beyond) return;
  Stretch front{rest.scope};
  front.scope.range.end = rest.scope.range.begin = beyond->range.begin;
  rest.at_source.reset();
  stretches_.push_back(std::move(front));
}

void RangeSync::ask() {
  repeat_at_ = context_.now() + std::max(kAskAgainAfter, context_.now() - asked_at_);
  asked_in_ = context_.view.epoch();
  const Ticket ticket{question_, asked_in_};
  const auto& [scope, share, at_source] = stretches_.back();
  Store& store = context_.store;
  Fetch fetch{ticket, scope, {}, throttle_.page_bytes()};
  // One record cannot be split any further.
  if (at_source && at_source->entries == 1) return context_.post.send(source_, std::move(fetch));
  const std::optional<Digest> own = store.digest(scope);
  if (!own) return on(Refused{});
  if (own->entries == 0) return context_.post.send(source_, std::move(fetch));
  const Digest to_read = scope.salts.all() ? *own : store.digest(scope.range);
  if (to_read.entries > (at_source ? kFewRecordsThatDiffer : kFewRecords) || to_read.bytes > kFewBytes)
    return context_.post.send(source_, Compare{ticket, scope, *own});

  store.scan(scope.range, [&](RecordView record) {
    if (fetch.scope.salts.cover(record.key())) fetch.except.push_back(record.hash());
    return true;
  });
  std::ranges::sort(fetch.except);
  context_.post.send(source_, std::move(fetch));
}

RangeSync::Stretch RangeSync::answered() {
  question_ = 0;
  throttle_.answered_in(context_.now() - asked_at_);
  Stretch stretch = std::move(stretches_.back());
  stretches_.pop_back();
  return stretch;
}

void RangeSync::on(const Compared& answer) {
  const Stretch whole = answered();
  for (const Part& part : answer.parts | std::views::reverse) {
    Scope scope{part.range, whole.scope.salts};
    if (context_.store.digest(scope) != part.digest)
      stretches_.push_back(
          {std::move(scope), whole.share / static_cast<double>(answer.parts.size()), part.digest});
  }
}

void RangeSync::on(Fetched page) {
  Stretch rest = answered();
  rest.scope.range.begin = std::move(page.end);
  rest.at_source.reset();
  if (!rest.scope.range.empty()) stretches_.push_back(std::move(rest));
  for (Record& record : page.records) {
    pulled_bytes_ += record.bytes().size();
    throttle_.spend(record.bytes().size());
    if (context_.view.is_purged(record.view())) continue;
    if (sink_.look) sink_.look(record);
    if (!sink_.store) continue;
    context_.store.write(std::move(record));
    written_ = context_.store.written();
  }
}

void RangeSync::on(const Refused&) { repeat_at_ = context_.now() + kAfterRefusal; }

std::shared_ptr<const RangeSync> Syncs::start(PeerId source, const std::vector<Scope>& scopes,
                                              RangeSync::Sink sink) {
  auto sync = std::make_shared<RangeSync>(context_, throttle_, source, scopes, std::move(sink));
  sync->advance();
  return running_.emplace_back(std::move(sync));
}

void Syncs::advance() {
  running_.remove_if(abandoned);
  // One that has asked goes to the back, so that they take turns at the throttle.
  std::list<std::shared_ptr<RangeSync>> asked;
  for (auto next = running_.begin(); next != running_.end();) {
    if (const auto sync = next++; (*sync)->advance()) asked.splice(asked.end(), running_, sync);
  }
  running_.splice(running_.end(), asked);
}

void Syncs::tick(bool clients_are_waiting) {
  using Load = Throttle::Load;
  const Instant now = context_.now();
  if (now >= next_look_) {
    next_look_ = now + kLookAtLoadEvery;
    busy_ = cluster_is_busy();
  }
  const Load own = clients_are_waiting ? Load::light : Load::none;
  throttle_.tick(now, context_.view.state().settings.transfer_bytes_per_second, busy_ ? Load::heavy : own);
}

// A joiner has no clients yet, and a replica may serve those of others. So it goes by a sample of the
// members' reports, and is careful until it has one.
bool Syncs::cluster_is_busy() const {
  constexpr uint64_t kSample = 16;
  uint64_t requests = context_.gossip.own_report().requests_per_second;
  uint64_t heard = 0;
  for (const Member& member : context_.view.state().members | std::views::take(kSample)) {
    const Report& report = context_.gossip.health(member.id)->report;
    if (member.id == context_.self() || report.epoch == 0 || context_.gossip.dead(member.id)) continue;
    requests += report.requests_per_second;
    ++heard;
  }
  return heard == 0 || requests >= (heard + 1) * kBusyRequestsPerSecond;
}

}  // namespace gyre
