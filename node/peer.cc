#include "node/peer.h"

#include <algorithm>
#include <utility>

#include "base/overloaded.h"
#include "base/text.h"
#include "node/cluster/status.h"
#include "wire/peer_codec.h"

namespace gyre {
namespace {

constexpr Duration kClientsCountAsWaitingFor = 100ms;
constexpr Duration kLongestFarewell = 1s;

// What may pass between peers that are not in one cluster.
bool crosses_clusters(const Message& message) {
  return std::holds_alternative<Seek>(message) || std::holds_alternative<Vacant>(message) ||
         std::holds_alternative<News>(message);
}

}  // namespace

Peer::Peer(PeerConfig config, Host& host, Disk& disk, uint64_t seed)
    : config_(std::move(config)),
      random_(seed),
      store_(disk, config_.limits),
      view_(store_, random_),
      gossip_(view_.self(), config_.address, view_.boot(), random_, *this),
      post_(host, view_, store_, gossip_),
      context_{host, random_, store_, view_, gossip_, post_} {
  if (!view_.shared_state()) {
    if (config_.former) learn(config_.former);
    return;
  }
  follow_state();
  repair_.returned(view_.self());
  host.log(Severity::info, fmt::format("resumed as peer {} of cluster {}, with {} records (epoch {})",
                                       to_string(view_.self()), to_string(view_.state().cluster),
                                       store_.total().values, view_.epoch()));
  if (const Member* own = view_.state().find(view_.self());
      own != nullptr && (own->weight != config_.weight || own->zone != config_.zone)) {
    host.log(Severity::warning,
             fmt::format("this peer keeps the weight {} and the zone '{}' that it joined with", own->weight,
                         printable(own->zone)));
  }
}

void Peer::submit(Request request, ReplyTo reply_to) {
  if (auto fault = request.fault()) return reply_to(Reply::failure(Outcome::bad_request, std::move(*fault)));
  const Instant deadline = context_.now() + request.timeout;
  if (view_.shared_state()) return start(std::move(request), deadline, std::move(reply_to));
  early_bytes_ += request.bytes();
  early_.push_back({std::move(request), deadline, std::move(reply_to)});
}

void Peer::start(Request request, Instant deadline, ReplyTo reply_to) {
  if (request.key() != nullptr) {
    traffic_.count(context_.now());
    router_.start(std::move(request), deadline, std::move(reply_to));
  } else if (std::holds_alternative<Scan>(request.action)) {
    traffic_.count(context_.now());
    scanner_.start(std::move(request), deadline, std::move(reply_to));
  } else {
    orders_.start(std::move(request), deadline, std::move(reply_to));
  }
}

bool Peer::busy() const {
  return early_bytes_ + router_.bytes_in_flight() + scanner_.bytes_in_flight() >= kBusyBytes;
}

void Peer::receive(const Address& from, std::string_view frame) {
  std::optional<Envelope> envelope = decode_envelope(frame);
  if (retired_ || !envelope || (envelope->to != view_.self() && envelope->to != PeerId::none)) return;
  const auto is_ours = [&] { return view_.shared_state() && envelope->cluster == view_.state().cluster; };

  const Sender sender{envelope->from, post_.register_arrival(from, *envelope)};
  for (Message& message : envelope->messages) {
    if (!retired_ && (is_ours() || crosses_clusters(message))) dispatch(sender, std::move(message));
  }
  if (view_.shared_state() && view_.state().supersedes(envelope->cluster, envelope->epoch))
    post_.send_news(sender.id);
}

void Peer::dispatch(const Sender& from, Message&& message) {
  std::visit(Overloaded{
                 [&](const Read& read) { replica_.on(from.id, read); },
                 [&](Write& write) { replica_.on(from.id, std::move(write)); },
                 [&](const Compare& compare) { replica_.on(from.id, compare); },
                 [&](const Fetch& fetch) { replica_.on(from.id, fetch); },
                 [&](Found& found) { coordinator_.on(from.id, std::move(found)); },
                 [&](const Written& written) { coordinator_.on(from.id, written); },
                 [&](const Refused& refused) {
                   coordinator_.on(from.id, refused);
                   scanner_.on(from.id, refused);
                   syncs_.on(refused);
                 },
                 [&](Forward& forward) {
                   traffic_.count(context_.now());
                   router_.on(from.id, std::move(forward), from.first_arrival);
                 },
                 [&](Forwarded& answer) { router_.on(std::move(answer)); },
                 [&](Compared& answer) { syncs_.on(std::move(answer)); },
                 [&](Fetched& page) {
                   if (!scanner_.on(from.id, page)) syncs_.on(std::move(page));
                 },
                 [&](const Offer& offer) { handover_.on(from.id, offer); },
                 [&](const Taken& taken) { handover_.on(from.id, taken); },
                 [&](const Seek& seek) { seeker_.on(from.id, seek); },
                 [&](const Vacant& vacant) { seeker_.on(from.id, vacant); },
                 [&](const Join& join) { steward_.on(from.id, join); },
                 [&](News& news) { learn(std::move(news.state)); },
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
  if (state->find(view_.self()) == nullptr && view_.standing() == Identity::Standing::admitted) {
    return retire(Ending::cast_out, std::move(state));
  }
  if (!before && state->find(view_.self()) == nullptr) {
    context_.host.log(Severity::info, fmt::format("joining cluster {} as peer {}", to_string(state->cluster),
                                                  to_string(view_.self())));
  }
  view_.install(std::move(state));
  follow_state();
  announce_changes(context_, before.get(), view_.state());
  early_bytes_ = 0;
  for (Early& early : std::exchange(early_, {}))
    start(std::move(early.request), early.deadline, std::move(early.reply_to));
}

void Peer::follow_state() {
  installed_at_ = context_.now();
  gossip_.set_members(view_.state().members);
  post_.forget_strangers();
  mover_.epoch_changed();
  repair_.epoch_changed();
  handover_.epoch_changed();
  seeker_.epoch_changed();
  agreement_.epoch_changed();
  agenda_.epoch_changed();
  steward_.epoch_changed();
  scanner_.epoch_changed();
  coordinator_.epoch_changed();
  publish_report();
}

void Peer::link_failed(const Address& address) {
  if (!view_.shared_state()) return;
  for (const Member& member : view_.state().members) {
    if (context_.name_of(member.id) == address) gossip_.link_failed(member.id);
  }
}

void Peer::tick() {
  const Instant now = context_.now();
  std::erase_if(early_, [&](const Early& early) {
    if (now < early.deadline) return false;
    early_bytes_ -= early.request.bytes();
    early.reply_to(Reply::failure(Outcome::unavailable, "this peer is " + seeker_.obstacle()));
    return true;
  });
  if (retired_ || !view_.shared_state()) return;

  traffic_.tick(now);
  store_.tick(now);
  gossip_.tick(now);
  router_.tick();
  coordinator_.tick();
  scanner_.tick();
  syncs_.tick(traffic_.quiet_for(now) < kClientsCountAsWaitingFor);
  repair_.tick();
  orders_.advance();
  agreement_.tick();
  steward_.tick();
  if (has_left()) retire(Ending::left, view_.shared_state());
}

void Peer::flush() {
  std::vector<Message> own = post_.take_own();
  do {
    for (Message& message : own) {
      if (!retired_) dispatch({view_.self(), true}, std::move(message));
    }
    if (retired_) return;
    advance();
    own = post_.take_own();
  } while (!own.empty());
  store_.flush();
  post_.flush();
}

void Peer::advance() {
  seeker_.advance();
  if (!view_.shared_state()) {
    SharedState founded = seeker_.found_cluster();
    if (!founded) return;
    context_.host.log(Severity::info,
                      fmt::format("founded a new cluster, {}, as peer {}. Others can join with --join {}",
                                  to_string(founded->cluster), to_string(view_.self()), config_.address));
    learn(std::move(founded));
  }
  scanner_.advance();
  syncs_.advance();
  mover_.advance();
  handover_.advance();
  publish_report();
  orders_.advance();
}

void Peer::publish_report() {
  const bool has_news = view_.saved() && std::exchange(report_.epoch, view_.epoch()) != view_.epoch();
  report_.records = store_.total().values;
  report_.bytes = store_.total().bytes;
  report_.requests_per_second = traffic_.per_second();
  report_.has_strays = handover_.has_strays();
  mover_.describe(report_);
  gossip_.set_report(report_);
  if (has_news) gossip_.stir();
}

// A leaver may have been a voter. If it went before the next voters knew the state, they might never learn
// it.
bool Peer::has_left() const {
  if (view_.member() || view_.standing() != Identity::Standing::departing || handover_.has_strays())
    return false;
  const std::vector<PeerId> voters = view_.state().voters();
  const auto informed = std::ranges::count_if(
      voters, [&](PeerId voter) { return gossip_.health(voter)->report.epoch >= view_.epoch(); });
  const bool idle = router_.bytes_in_flight() == 0 && scanner_.bytes_in_flight() == 0 && orders_.empty();
  return static_cast<size_t>(informed) >= majority_of(voters.size()) &&
         (idle || context_.now() >= installed_at_ + kLongestFarewell);
}

void Peer::retire(Ending ending, SharedState last) {
  retired_ = true;
  context_.host.retire(ending, std::move(last));
}

void Peer::send(PeerId to, Probe probe) { post_.send(to, std::make_unique<Probe>(std::move(probe))); }

void Peer::died(PeerId peer) { context_.host.log(Severity::warning, context_.name_of(peer) + " is dead"); }

void Peer::returned(PeerId peer) {
  if (peer != view_.self()) context_.host.log(Severity::info, context_.name_of(peer) + " is back");
  repair_.returned(peer);
}

}  // namespace gyre
