#include "node/sync/range_sync.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace gyre {
namespace {

constexpr uint64_t kFewRecords = 128;  // Listing so many costs about as much as one more comparison.
constexpr uint64_t kFewRecordsThatDiffer = 512;  // Splitting those would cost a round trip for each part.
constexpr Duration kAfterRefusal = 20ms;
constexpr Duration kAskAgainAfter = 300ms;
constexpr Duration kGiveUpAfter = 5s;

}  // namespace

RangeSync::RangeSync(const Context& context, Throttle& throttle, PeerId source,
                     const std::vector<KeyRange>& ranges, Sink sink)
    : context_(context), throttle_(throttle), source_(source), sink_(std::move(sink)) {
  for (const KeyRange& range : ranges | std::views::reverse) ranges_.push_back({range});
  width_ = width_left();
}

double RangeSync::width_left() const {
  double sum = 0;
  for (const Stretch& stretch : ranges_) sum += width(stretch.range);
  return sum;
}

double RangeSync::progress() const { return width_ > 0 ? std::max(1 - width_left() / width_, 0.0) : 1; }

void RangeSync::advance() {
  if (state_ != State::running) return;
  const Instant now = context_.now();
  if (ranges_.empty()) {
    if (context_.store.synced() >= written_) state_ = State::done;
  } else if (context_.gossip.dead(source_) || (question_ != 0 && now >= asked_at_ + kGiveUpAfter)) {
    state_ = State::failed;
  } else if (question_ != 0) {
    if (now >= repeat_at_ || asked_in_ != context_.view.epoch()) ask();
  } else if (throttle_.open() && (!sink_.store || (!context_.store.backlogged() && context_.view.saved()))) {
    question_ = context_.post.next_id();
    asked_at_ = now;
    ask();
  }
}

void RangeSync::ask() {
  repeat_at_ = context_.now() + std::max(kAskAgainAfter, context_.now() - asked_at_);
  asked_in_ = context_.view.epoch();
  const Ticket ticket{question_, asked_in_};
  const auto& [range, at_source] = ranges_.back();
  // One record cannot be split any further.
  if (at_source == 1) return context_.post.send(source_, Fetch{ticket, range, {}, throttle_.page_bytes()});
  const Digest own = context_.store.digest(range);
  if (own.entries > (at_source == 0 ? kFewRecords : kFewRecordsThatDiffer))
    return context_.post.send(source_, Compare{ticket, range, own});

  Fetch fetch{ticket, range, {}, throttle_.page_bytes()};
  context_.store.scan(range, [&](RecordView record) {
    fetch.except.push_back(record.hash());
    return true;
  });
  std::ranges::sort(fetch.except);
  context_.post.send(source_, std::move(fetch));
}

KeyRange RangeSync::answered() {
  question_ = 0;
  KeyRange range = std::move(ranges_.back().range);
  ranges_.pop_back();
  return range;
}

void RangeSync::on(const Compared& answer) {
  answered();
  for (const Part& part : answer.parts | std::views::reverse) {
    if (context_.store.digest(part.range) != part.digest)
      ranges_.push_back({part.range, part.digest.entries});
  }
}

void RangeSync::on(Fetched page) {
  if (KeyRange rest{std::move(page.end), answered().end}; !rest.empty()) ranges_.push_back({std::move(rest)});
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

std::shared_ptr<const RangeSync> Syncs::start(PeerId source, const std::vector<KeyRange>& ranges,
                                              RangeSync::Sink sink) {
  auto sync = std::make_shared<RangeSync>(context_, throttle_, source, ranges, std::move(sink));
  sync->advance();
  return running_.emplace_back(std::move(sync));
}

void Syncs::advance() {
  running_.remove_if(abandoned);
  for (const auto& sync : running_) sync->advance();
}

void Syncs::tick(bool clients_are_waiting) {
  throttle_.tick(context_.now(), context_.view.state().settings.transfer_bytes_per_second,
                 clients_are_waiting);
}

}  // namespace gyre
