#include "node/peer.h"

#include <utility>

#include "base/overloaded.h"
#include "node/cluster/advice.h"
#include "node/cluster/announcements.h"
#include "wire/peer_codec.h"

namespace gyre {
namespace {

constexpr Duration kClientsCountAsWaitingFor = 100ms;
constexpr uint32_t kTooBusyToDrain = 1000;  // Requests a second.
constexpr Duration kLongestFarewell = 1s;
constexpr Duration kListFilesEvery = 1s;
constexpr std::string_view kWeightNote = "weight";

}  // namespace

Peer::Peer(PeerConfig config, Host& host, Disk& disk, uint64_t seed)
    : config_(std::move(config)),
      random_(seed),
      store_(disk, config_.limits),
      view_(host, store_, random_),
      gossip_(view_.self(), config_.address, view_.boot(), random_, *this),
      post_(host, view_, store_, gossip_),
      clock_(host, view_, gossip_),
      context_{host, random_, store_, view_, gossip_, post_, clock_, waiters_, thermometer_} {
  gossip_.own_report() = {.version = GYRE_VERSION, .newest_protocol = config_.versions.newest};
  for (Record& hint : std::exchange(config_.hints, {})) store_.write(std::move(hint));
  if (view_.shared_state()) {
    require_protocol(view_.state());
    follow_state();
    repair_.returned(view_.self());
    announce_resumption(context_, config_);
  } else if (config_.former) {
    learn(config_.former);
  }
  ask_for_weight();
}

void Peer::require_protocol(const ClusterState& state) const {
  const auto [oldest, newest] = config_.versions;
  if (state.protocol >= oldest && state.protocol <= newest) return;
  throw StorageError(fmt::format(
      "the cluster is at protocol version {}, and this program supports {} to {}. {}", state.protocol, oldest,
      newest, state.protocol > newest ? "Upgrade it" : "Upgrade by way of a release that has both"));
}

// Only a change of the option counts, or each start would undo what an operator has set since.
void Peer::ask_for_weight() {
  if (!config_.weight) return;
  const std::string given = fmt::format("{}", *config_.weight);
  if (store_.find_note(kWeightNote) == given) return;
  const Member* own = view_.shared_state() ? view_.state().find(view_.self()) : nullptr;
  if (own == nullptr || own->role > Role::member) return store_.write_note(kWeightNote, given);
  submit({.action = Reweigh{own->id, *config_.weight}, .timeout = 1min}, [this, given](Reply&& reply) {
    if (reply.outcome == Outcome::done) return store_.write_note(kWeightNote, given);
    context_.host.log(Severity::warning, "this peer could not change its weight: " + reply.error);
  });
}

void Peer::drain() {
  if (!farewell_) farewell_.emplace(context_);
}

bool Peer::ready() const {
  return !farewell_ && view_.shared_state() && witness_.cleared() &&
         view_.standing() == Identity::Standing::admitted &&
         (majority_is_alive(context_) || share_without_quorum(context_) == 0);
}

void Peer::receive(const Address& from, std::string_view frame) {
  std::optional<Envelope> envelope = decode_envelope(frame);
  if (retired_ || !envelope || (envelope->to != view_.self() && envelope->to != PeerId::none)) return;
  if (!witness_.admits(*envelope)) return;

  const Sender sender{envelope->from, post_.register_arrival(from, *envelope)};
  for (Message& message : envelope->messages) {
    if (will_hear(*envelope, message)) dispatch(sender, std::move(message));
  }
  if (view_.shared_state() && view_.state().supersedes(envelope->cluster, envelope->epoch))
    post_.send_news(sender.id, envelope->cluster == view_.state().cluster ? envelope->epoch : 0);
}

bool Peer::will_hear(const Envelope& envelope, const Message& message) const {
  if (retired_) return false;
  if (is_one_of<Seek, Vacant, News, Disowned>(message)) return true;
  if (!view_.shared_state() || envelope.cluster != view_.state().cluster) return false;
  return witness_.cleared() || is_one_of<std::unique_ptr<Probe>, Amendment, Forward>(message);
}

void Peer::dispatch(const Sender& from, Message&& message) {
  std::visit(Overloaded{
                 [&](const Read& read) { replica_.on(from.id, read); },
                 [&](Write& write) { replica_.on(from.id, std::move(write)); },
                 [&](const Compare& compare) { replica_.on(from.id, compare); },
                 [&](const Fetch& fetch) { replica_.on(from.id, fetch); },
                 [&](const Prepare& prepare) { acceptor_.on(from.id, prepare); },
                 [&](Accept& accept) { acceptor_.on(from.id, std::move(accept)); },
                 [&](const Found& found) { coordinator_.on(from.id, found); },
                 [&](const Promise& promise) { transactor_.on(from.id, promise); },
                 [&](const Written& written) {
                   coordinator_.on(from.id, written);
                   transactor_.on(from.id, written);
                 },
                 [&](const Refused& refused) {
                   coordinator_.on(from.id, refused);
                   transactor_.on(from.id, refused);
                   scanner_.on(from.id, refused);
                   aggregator_.on(refused);
                   syncs_.on(refused);
                 },
                 [&](Forward& forward) { reception_.on(from.id, std::move(forward), from.first_arrival); },
                 [&](Forwarded& answer) { router_.on(std::move(answer)); },
                 [&](const Compared& answer) { syncs_.on(answer); },
                 [&](Fetched& page) { syncs_.on(std::move(page)); },
                 [&](Search& search) { searcher_.on(from.id, std::move(search)); },
                 [&](Tally& tally) { searcher_.on(from.id, std::move(tally)); },
                 [&](Nominees& page) { scanner_.on(from.id, std::move(page)); },
                 [&](Tallied& answer) { aggregator_.on(from.id, std::move(answer)); },
                 [&](const Offer& offer) { handover_.on(from.id, offer); },
                 [&](const Taken& taken) { handover_.on(from.id, taken); },
                 [&](const Seek& seek) { seeker_.on(from.id, seek); },
                 [&](const Vacant& vacant) { seeker_.on(from.id, vacant); },
                 [&](const Join& join) { steward_.on(from.id, join); },
                 [&](const Disowned& disowned) {
                   if (disowned.life == view_.life().nonce) retire(Ending::rolled_back, view_.shared_state());
                 },
                 [&](News& news) { learn(std::move(news.state)); },
                 [&](const Amendment& news) {
                   if (news.epoch != view_.epoch()) return;
                   if (SharedState next = decode_changes(view_.state(), news.changes)) learn(std::move(next));
                 },
                 [&](const Propose& proposal) { agreement_.on(from.id, proposal); },
                 [&](const Vote& vote) {
                   if (SharedState chosen = agreement_.on(from.id, vote)) learn(std::move(chosen));
                 },
                 [&](const std::unique_ptr<Probe>& probe) { gossip_.receive(from.id, *probe); },
             },
             message);
}

void Peer::learn(SharedState state) {
  const SharedState before = view_.shared_state();
  if (before && !state->supersedes(*before)) return;
  require_protocol(*state);
  const Member* own = state->find(view_.self());
  if (own != nullptr ? own->role == Role::lost : view_.standing() == Identity::Standing::admitted) {
    return retire(Ending::cast_out, std::move(state));
  }
  view_.install(std::move(state));
  if (!before || before->members != view_.state().members || before->layout.ring != view_.state().layout.ring)
    context_.host.remember(view_.self(), view_.shared_state());
  follow_state();
  announce_changes(context_, before.get());
}

void Peer::follow_state() {
  installed_at_ = now();
  gossip_.set_members(view_.state().members);
  clock_.update();
  post_.forget_strangers();
  mover_.epoch_changed();
  repair_.epoch_changed();
  handover_.epoch_changed();
  seeker_.epoch_changed();
  agreement_.epoch_changed();
  agenda_.epoch_changed();
  purge_agenda_.epoch_changed();
  steward_.epoch_changed();
  builder_.epoch_changed();
  aggregator_.epoch_changed();
  scanner_.epoch_changed();
  transactor_.epoch_changed();
  coordinator_.epoch_changed();
  report_load();
  report_progress();
}

void Peer::link_failed(const Address& address) {
  if (!view_.shared_state()) return;
  for (const Member& member : view_.state().members) {
    if (context_.name_of(member.id) != address) continue;
    gossip_.link_failed(member.id);
    router_.link_failed(member.id);
  }
}

void Peer::tick() {
  if (retired_) return;
  store_.tick(now(), traffic().per_second() >= kTooBusyToDrain);
  announce_disk_fault(context_, gossip_.own_report().disk_fault);
  if (farewell_) farewell_->tick();
  if (!view_.shared_state()) return;

  gossip_.tick();
  clock_.tick();
  witness_.tick();
  if (!witness_.cleared()) return;
  reception_.tick();
  router_.tick();
  coordinator_.tick();
  transactor_.tick();
  scanner_.tick();
  aggregator_.tick();
  builder_.tick();
  weeder_.tick();
  hints_.tick();
  syncs_.tick(reception_.traffic().quiet_for(now()) < kClientsCountAsWaitingFor);
  repair_.tick();
  purger_.tick();
  sweeper_.tick();
  compactor_.tick();
  audits_.tick();
  report_load();
  orders_.advance();
  agreement_.tick();
  steward_.tick();
}

void Peer::flush() {
  std::vector<Message> own = post_.take_own();
  for (bool eventful = true; eventful;) {
    for (Message& message : own) {
      if (!retired_) dispatch({view_.self(), true}, std::move(message));
    }
    if (retired_) return;
    advance();
    const bool departed = coordinator_.depart();
    own = post_.take_own();
    eventful = departed || !own.empty();
  }
  searcher_.end_turn();
  const Allowance& allowed = context_.host.allowance();
  store_.allow(std::min(allowed.queue_bytes, config_.limits.queue_bytes),
               std::min(allowed.buffer_bytes, config_.limits.buffer_bytes));
  store_.flush();
  post_.flush();
  leave_if_done();
}

void Peer::advance() {
  seeker_.advance();
  if (SharedState founded = view_.shared_state() ? nullptr : seeker_.found_cluster())
    learn(std::move(founded));
  witness_.advance();
  if (view_.shared_state() && !clock_.agreed()) clock_.update();
  reception_.advance();
  if (!view_.shared_state() || !witness_.cleared()) return;
  waiters_.advance(store_.synced(), now());
  searcher_.advance();
  scanner_.advance();
  aggregator_.advance();
  syncs_.advance();
  mover_.advance();
  handover_.advance();
  report_progress();
  orders_.advance();
}

void Peer::report_load() {
  Report& report = gossip_.own_report();
  report.records = context_.users_records();
  report.bytes = store_.total().bytes;
  if (now() >= files_listed_at_ + kListFilesEvery) {
    report.file_bytes = store_.file_bytes();
    files_listed_at_ = now();
  }
  report.builds = builder_.builds();
  report.requests_per_second = traffic().per_second();
  report.median_latency = traffic().median();
  report.p99_latency = traffic().p99();
  if (std::optional<Measures> measures = gauge_.tick()) report.measures = std::move(*measures);
  if (std::optional<Heat> heat = thermometer_.tick(now())) report.heat = std::move(*heat);
}

// What others act on. It must never lag behind the epoch that the report gives.
void Peer::report_progress() {
  Report& report = gossip_.own_report();
  mover_.describe(report);
  // Whoever waits for the end of a move looks at the counts next.
  if (std::exchange(report.has_strays, handover_.has_strays()) && !report.has_strays) report_load();
  report.hints = hints_.count();
  report.remains = store_.total().remains();
  report.purge_round = purger_.finished_round();
  if (view_.saved() && std::exchange(report.epoch, view_.epoch()) != view_.epoch()) gossip_.stir();
}

void Peer::leave_if_done() {
  if (view_.standing() != Identity::Standing::departing || view_.member() || !witness_.cleared()) return;
  if (!reception_.idle() && now() < installed_at_ + kLongestFarewell) return;
  retire(store_.digest(shared_keys()).entries + hints_.count() == 0 ? Ending::left : Ending::dismissed,
         view_.shared_state());
}

void Peer::retire(Ending ending, SharedState last) {
  retired_ = true;
  context_.host.retire(ending, std::move(last));
}

void Peer::send(PeerId to, Probe probe) {
  probe.report.clock = context_.host.wall_time();
  post_.send(to, std::make_unique<Probe>(std::move(probe)));
}

void Peer::died(PeerId peer) { context_.host.log(Severity::warning, context_.name_of(peer) + " is dead"); }

void Peer::returned(PeerId peer) {
  if (peer != view_.self()) context_.host.log(Severity::info, context_.name_of(peer) + " is back");
  repair_.returned(peer);
  hints_.peer_returned();
}

}  // namespace gyre
