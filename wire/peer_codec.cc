#include "wire/peer_codec.h"

#include <functional>
#include <numeric>
#include <utility>

#include "base/overloaded.h"
#include "wire/coding.h"
#include "wire/framing.h"
#include "wire/peer.capnp.h"

namespace gyre::coding {
namespace {

using MessageBuilder = schema::Message::Builder;

Record take_record(capnp::Data::Reader bytes) {
  std::optional<Record> record = Record::parse(view(bytes));
  require(record && record->view().kind() != RecordKind::dropped && is_shared(table_at(record->key())));
  return std::move(*record);
}

// For a field that may hold no record.
capnp::Data::Reader blob_of(const Record& record) {
  return record ? blob(record.bytes()) : capnp::Data::Reader();
}
Record take_any_record(capnp::Data::Reader bytes) {
  return bytes.size() == 0 ? Record() : take_record(bytes);
}

void put_records(capnp::List<capnp::Data>::Builder to, const std::vector<Record>& records) {
  set_each(to, records, [](const Record& record) { return blob(record.bytes()); });
}

void put_part(schema::Message::Part::Builder to, const Part& part) {
  put_range(to, part.range);
  to.setHash(part.digest.hash);
  to.setEntries(part.digest.entries);
  to.setValues(part.digest.values);
  to.setBytes(part.digest.bytes);
}

Part take_part(schema::Message::Part::Reader from) {
  return {take_range(from), {from.getHash(), from.getEntries(), from.getValues(), from.getBytes()}};
}

void put_ballot(schema::Ballot::Builder to, const Ballot& ballot) {
  to.setRound(ballot.round);
  to.setNonce(ballot.nonce);
}

Ballot take_ballot(schema::Ballot::Reader from) { return {from.getRound(), from.getNonce()}; }

void put_vote(schema::Vote::Builder to, const Vote& vote) {
  to.setEpoch(vote.epoch);
  put_ballot(to.initPromised(), vote.promised);
  put_ballot(to.initAccepted(), vote.accepted);
  to.setValue(blob(vote.value));
}

// A stored vote may have the whole state.
Vote take_vote(schema::Vote::Reader from) {
  return {from.getEpoch(), take_ballot(from.getPromised()), take_ballot(from.getAccepted()),
          from.hasWholeValue() ? encode_changes({}, *take(from.getWholeValue())) : text(from.getValue())};
}

void put_batch(schema::Proposal::Batch::Builder to, const Proposal::Batch& batch) {
  to.setProposer(raw(batch.proposer));
  to.setId(batch.id);
  to.setEpoch(batch.epoch);
  put_each(to.initEffects(count(batch.effects)), batch.effects,
           [](auto each, const Effect& effect) { put(each, effect); });
}

Proposal::Batch take_batch(schema::Proposal::Batch::Reader from) {
  return {PeerId{from.getProposer()}, from.getId(), from.getEpoch(),
          take_each(from.getEffects(), [](auto each) { return take(each); })};
}

void put_probe(schema::Probe::Builder to, const Probe& probe) {
  to.setKind(raw(probe.kind));
  to.setSequence(probe.sequence);
  to.setAsker(raw(probe.asker));
  to.setSubject(raw(probe.subject));
  put_each(to.initRumors(count(probe.rumors)), probe.rumors, [](auto each, const Rumor& rumor) {
    each.setPeer(raw(rumor.peer));
    each.setIncarnation(rumor.incarnation);
    each.setSuspected(rumor.suspected);
    each.setAddress(blob(rumor.address));
  });
  put(to.initReport(), probe.report);
}

Probe take_probe(schema::Probe::Reader from) {
  const auto take_rumor = [](auto each) {
    return Rumor{PeerId{each.getPeer()}, each.getIncarnation(), each.getSuspected(),
                 address(each.getAddress())};
  };
  return {up_to(Probe::Kind::relaying, from.getKind()),
          from.getSequence(),
          PeerId{from.getAsker()},
          PeerId{from.getSubject()},
          take_each(from.getRumors(), take_rumor),
          take(from.getReport())};
}

void put_body(MessageBuilder to, const Refused&) { to.setRefused(); }
void put_body(MessageBuilder to, const Write& write) {
  put_records(to.initWrite(count(write.records)), write.records);
}
void put_body(MessageBuilder to, const Written&) { to.setWritten(); }
void put_body(MessageBuilder to, const Forward& forward) { put(to.initForward(), *forward.request); }
void put_body(MessageBuilder to, const Forwarded& answer) { put(to.initForwarded(), *answer.reply); }
void put_body(MessageBuilder to, const Compare& ask) {
  put_part(to.initCompare().initPart(), {ask.scope.range, ask.digest});
  to.getCompare().setSalts(ask.scope.salts.bits);
}
void put_body(MessageBuilder to, const Accept& accept) { to.setAccept(blob(accept.proposal.bytes())); }
void put_body(MessageBuilder to, const Offer&) { to.setOffer(); }
void put_body(MessageBuilder to, const Taken&) { to.setTaken(); }
void put_body(MessageBuilder to, const Seek& seek) { to.setSeek(seek.seed); }
void put_body(MessageBuilder to, const News& news) { put(to.initNews(), *news.state); }
void put_body(MessageBuilder to, const Amendment& news) { to.setAmendment(blob(news.changes)); }
void put_body(MessageBuilder to, const Vote& vote) { put_vote(to.initVote(), vote); }
void put_body(MessageBuilder to, const std::unique_ptr<Probe>& probe) { put_probe(to.initProbe(), *probe); }

void put_body(MessageBuilder to, const Read& read) {
  auto body = to.initRead();
  body.setKeys(blob(read.keys));
  put_each(body.initClaims(count(read.claims)), read.claims, [](auto each, const Read::Claim& claim) {
    each.setKeyBytes(claim.key_bytes);
    put_stamp(each, claim.known);
  });
  body.setToWrite(read.to_write);
}

Read take_read(Ticket ticket, schema::Message::Read::Reader from) {
  size_t key_bytes = 0;
  const auto take_claim = [&](auto each) {
    require(each.getKeyBytes() >= kShortestStoredKey);
    key_bytes += each.getKeyBytes();
    return Read::Claim{each.getKeyBytes(), take_stamp(each)};
  };
  Read read{ticket, text(from.getKeys()), take_each(from.getClaims(), take_claim), from.getToWrite()};
  require(key_bytes == read.keys.size());
  return read;
}

void put_body(MessageBuilder to, const Prepare& prepare) {
  auto body = to.initPrepare();
  body.setKey(blob(prepare.key));
  put(body.initBallot(), prepare.ballot);
}

void put_body(MessageBuilder to, const Promise& promise) {
  auto body = to.initPromise();
  put(body.initBallot(), promise.ballot);
  body.setVersion(blob_of(promise.version));
  body.setAccepted(blob_of(promise.accepted));
}

void put_body(MessageBuilder to, const Disowned& disowned) {
  to.setDisowned();
  to.setId(disowned.life);
}

void put_body(MessageBuilder to, const Found& found) {
  auto body = to.initFound();
  put(body.initHighest(), found.highest);
  body.setAnswered(found.answered);
  put_each(body.initDifferences(count(found.differences)), found.differences,
           [](auto each, const Found::Difference& difference) {
             each.setClaim(difference.claim);
             put(each.initStamp(), difference.stamp);
             each.setRecord(blob_of(difference.record));
           });
}

Found take_found(Ticket ticket, schema::Message::Found::Reader from) {
  const auto take_difference = [](auto each) {
    return Found::Difference{each.getClaim(), take(each.getStamp()), take_any_record(each.getRecord())};
  };
  return {ticket, take(from.getHighest()), from.getAnswered(),
          take_each(from.getDifferences(), take_difference)};
}

void put_body(MessageBuilder to, const Compared& answer) {
  put_each(to.initCompared(count(answer.parts)), answer.parts, put_part);
}

void put_body(MessageBuilder to, const Fetch& fetch) {
  auto body = to.initFetch();
  put_range(body, fetch.scope.range);
  body.setSalts(fetch.scope.salts.bits);
  set_each(body.initExcept(count(fetch.except)), fetch.except, std::identity());
  body.setPageBytes(fetch.page_bytes);
}

void put_body(MessageBuilder to, const Fetched& page) {
  auto body = to.initFetched();
  put_records(body.initRecords(count(page.records)), page.records);
  body.setEnd(blob(page.end));
}

void put_body(MessageBuilder to, const Vacant& vacant) {
  to.initVacant().setSeed(vacant.seed);
  to.getVacant().setRouter(vacant.router);
  to.setId(vacant.circle);
}

void put_body(MessageBuilder to, const Join& join) {
  auto body = to.initJoin();
  body.setAddress(blob(join.address));
  body.setWeight(join.weight);
  body.setZone(blob(join.zone));
  body.setReplaces(raw(join.replaces));
  body.setRouter(join.router);
}

void put_body(MessageBuilder to, const Propose& propose) {
  auto body = to.initPropose();
  put_ballot(body.initBallot(), propose.ballot);
  body.setValue(blob(propose.value));
}

void put_body(MessageBuilder to, const Search& search) {
  auto body = to.initSearch();
  const auto& [query, rest, ranks, limit, page_bytes] = *search.terms;
  body.setTable(raw(query->table));
  body.setIndex(raw(query->index));
  put(body.initSelection(), query->selection);
  body.setOrderBy(blob(query->order_by));
  body.setDirection(raw(query->direction));
  put_range(body.initRest(), rest);
  put_range(body.initRanks(), ranks);
  body.setLimit(limit);
  body.setPageBytes(page_bytes);
}

std::shared_ptr<SearchTerms> take_search(schema::Message::Search::Reader from) {
  auto query =
      std::make_shared<Query>(TableId{from.getTable()}, TableId{from.getIndex()}, take(from.getSelection()),
                              text(from.getOrderBy()), up_to(Direction::backward, from.getDirection()));
  return std::make_shared<SearchTerms>(std::move(query), take_any_range(from.getRest()),
                                       take_any_range(from.getRanks()), from.getLimit(), from.getPageBytes());
}

void put_body(MessageBuilder to, const Nominees& page) {
  auto body = to.initNominees();
  body.setReached(blob(page.reached));
  put_each(body.initNominees(count(page.nominees)), page.nominees, [](auto each, const Nominee& nominee) {
    each.setPosition(blob(nominee.position));
    each.setBytes(nominee.bytes);
    each.setRecord(blob_of(nominee.record));
  });
  body.setExamined(page.examined);
}

Nominee take_nominee(schema::Message::Nominee::Reader from) {
  require(from.getPosition().size() >= kShortestStoredKey);
  return {text(from.getPosition()), from.getBytes(), take_any_record(from.getRecord())};
}

void put_body(MessageBuilder to, const Tally& tally) {
  auto body = to.initTally();
  put_range(body.initRange(), tally.range);
  put_each(body.initParts(count(tally.parts)), tally.parts, put_part);
  if (tally.aggregate) put(body.initAggregate(), *tally.aggregate);
}

void put_body(MessageBuilder to, const Tallied& answer) {
  auto body = to.initTallied();
  put_each(body.initParts(count(answer.parts)), answer.parts, put_part);
  put_each(body.initDisputed(count(answer.disputed)), answer.disputed,
           [](auto each, const KeyRange& range) { put_range(each, range); });
  if (answer.totals) put(body.initTotals(), *answer.totals);
}

void put_message(MessageBuilder to, const Message& message) {
  std::visit(
      [&](const auto& body) {
        if constexpr (requires { body.ticket; }) {
          to.setId(body.ticket.id);
          to.setEpoch(body.ticket.epoch);
        }
        if constexpr (requires { body.id; }) to.setId(body.id);
        if constexpr (requires { body.epoch; }) to.setEpoch(body.epoch);
        put_body(to, body);
      },
      message);
}

Message take_message(schema::Message::Reader from) {
  const Ticket ticket{from.getId(), from.getEpoch()};
  switch (from.which()) {
    case schema::Message::REFUSED:
      return Refused{ticket};
    case schema::Message::READ:
      return take_read(ticket, from.getRead());
    case schema::Message::FOUND:
      return take_found(ticket, from.getFound());
    case schema::Message::WRITE:
      return Write{ticket, take_each(from.getWrite(), take_record)};
    case schema::Message::WRITTEN:
      return Written{ticket};
    case schema::Message::FORWARD:
      return Forward{ticket.id, std::make_unique<Request>(take(from.getForward()))};
    case schema::Message::FORWARDED:
      return Forwarded{ticket.id, std::make_unique<Reply>(take(from.getForwarded()))};
    case schema::Message::PREPARE:
      return Prepare{ticket, text(from.getPrepare().getKey()), take(from.getPrepare().getBallot())};
    case schema::Message::PROMISE: {
      const auto body = from.getPromise();
      return Promise{ticket, take(body.getBallot()), take_any_record(body.getVersion()),
                     take_any_record(body.getAccepted())};
    }
    case schema::Message::ACCEPT:
      return Accept{ticket, take_record(from.getAccept())};
    case schema::Message::DISOWNED:
      return Disowned{ticket.id};
    case schema::Message::COMPARE: {
      Part part = take_part(from.getCompare().getPart());
      return Compare{ticket, {std::move(part.range), {from.getCompare().getSalts()}}, part.digest};
    }
    case schema::Message::COMPARED:
      return Compared{ticket, take_each(from.getCompared(), take_part)};
    case schema::Message::FETCH: {
      const auto body = from.getFetch();
      return Fetch{ticket,
                   {take_range(body), {body.getSalts()}},
                   take_each(body.getExcept(), [](uint64_t hash) { return hash; }),
                   body.getPageBytes()};
    }
    case schema::Message::FETCHED:
      return Fetched{ticket, take_each(from.getFetched().getRecords(), take_record),
                     text(from.getFetched().getEnd())};
    case schema::Message::SEARCH:
      return Search{ticket, take_search(from.getSearch())};
    case schema::Message::NOMINEES: {
      const auto body = from.getNominees();
      return Nominees{ticket, text(body.getReached()), take_each(body.getNominees(), take_nominee),
                      body.getExamined()};
    }
    case schema::Message::TALLY: {
      const auto body = from.getTally();
      return Tally{ticket, take_range(body.getRange()), take_each(body.getParts(), take_part),
                   body.hasAggregate() ? std::make_shared<Aggregate>(take(body.getAggregate())) : nullptr};
    }
    case schema::Message::TALLIED: {
      const auto body = from.getTallied();
      return Tallied{ticket, take_each(body.getParts(), take_part),
                     take_each(body.getDisputed(), [](auto each) { return take_range(each); }),
                     body.hasTotals() ? std::make_shared<Totals>(take(body.getTotals())) : nullptr};
    }
    case schema::Message::OFFER:
      return Offer{ticket.epoch};
    case schema::Message::TAKEN:
      return Taken{ticket.epoch};
    case schema::Message::SEEK:
      return Seek{from.getSeek()};
    case schema::Message::VACANT:
      return Vacant{from.getVacant().getSeed(), ticket.id, from.getVacant().getRouter()};
    case schema::Message::JOIN: {
      const auto body = from.getJoin();
      require(is_weight(body.getWeight()));
      return Join{ticket.epoch,         address(body.getAddress()), body.getWeight(),
                  text(body.getZone()), PeerId{body.getReplaces()}, body.getRouter()};
    }
    case schema::Message::NEWS:
      return News{take(from.getNews())};
    case schema::Message::AMENDMENT:
      return Amendment{ticket.epoch, text(from.getAmendment())};
    case schema::Message::PROPOSE: {
      const auto body = from.getPropose();
      return Propose{ticket.epoch, take_ballot(body.getBallot()), text(body.getValue())};
    }
    case schema::Message::VOTE:
      return take_vote(from.getVote());
    case schema::Message::PROBE:
      return std::make_unique<Probe>(take_probe(from.getProbe()));
  }
  throw Malformed();
}

template <class Root>
std::string note(auto fill) {
  std::string frame;
  encode<Root>(frame, fill);
  return frame.substr(kFrameHeaderBytes);
}

}  // namespace
}  // namespace gyre::coding

namespace gyre {

using namespace coding;

void encode_envelope(const Envelope& envelope, std::string& out) {
  encode<schema::Envelope>(out, [&](auto to) {
    to.setCluster(raw(envelope.cluster));
    to.setEpoch(envelope.epoch);
    to.setFrom(raw(envelope.from));
    to.setTo(raw(envelope.to));
    to.setFromBoot(envelope.from_boot);
    to.setToBoot(envelope.to_boot);
    to.setSequence(envelope.sequence);
    to.setLifeNonce(envelope.life.nonce);
    to.setLifeBeganAt(envelope.life.began_at);
    to.setLifeReached(envelope.life.reached);
    put_each(to.initMessages(count(envelope.messages)), envelope.messages, put_message);
  });
}

std::optional<Envelope> decode_envelope(std::string_view frame) {
  return decode<schema::Envelope>(frame, [](auto from) {
    return Envelope{ClusterId{from.getCluster()},
                    from.getEpoch(),
                    PeerId{from.getFrom()},
                    PeerId{from.getTo()},
                    from.getFromBoot(),
                    from.getToBoot(),
                    from.getSequence(),
                    {from.getLifeNonce(), from.getLifeBeganAt(), from.getLifeReached()},
                    take_each(from.getMessages(), take_message)};
  });
}

std::string encode_note(const Identity& identity) {
  return note<schema::Identity>([&](auto to) {
    to.setId(raw(identity.id));
    to.setBoot(identity.boot);
    to.setStanding(raw(identity.standing));
    if (identity.state) put(to.initState(), *identity.state);
    to.setPlacedIn(identity.placed_in);
    to.setTenure(identity.tenure);
    if (identity.unvouched_since) to.setUnvouchedSince(static_cast<int64_t>(*identity.unvouched_since));
  });
}

std::string encode_note(const Vote& vote) {
  return note<schema::Vote>([&](auto to) { put_vote(to, vote); });
}

std::optional<Identity> decode_identity(std::string_view note) {
  return decode<schema::Identity>(note, [](auto from) {
    return Identity{
        PeerId{from.getId()},
        from.getBoot(),
        up_to(Identity::Standing::departing, from.getStanding()),
        from.hasState() ? take(from.getState()) : nullptr,
        from.getPlacedIn(),
        from.getTenure(),
        from.getUnvouchedSince() < 0 ? std::nullopt : std::optional<LogPosition>(from.getUnvouchedSince())};
  });
}

std::optional<Vote> decode_vote(std::string_view note) { return decode<schema::Vote>(note, take_vote); }

std::string encode_note(const Proposal& proposal) {
  return note<schema::Proposal>([&](auto to) {
    to.setVersion(blob_of(proposal.version));
    put_each(to.initLastBatches(count(proposal.last_batches)), proposal.last_batches, put_batch);
  });
}

std::optional<Proposal> decode_proposal(std::string_view note) {
  return decode<schema::Proposal>(note, [](auto from) {
    return Proposal{take_any_record(from.getVersion()), take_each(from.getLastBatches(), take_batch)};
  });
}

size_t weight_of(const Message& message) {
  constexpr size_t kOverheadBytes = 96;
  const auto size_of = [](const Record& record) { return record ? record.bytes().size() : 0; };
  const auto size_of_all = [&](const std::vector<Record>& records) {
    return std::transform_reduce(records.begin(), records.end(), size_t{0}, std::plus(), size_of);
  };
  return kOverheadBytes +
         std::visit(
             Overloaded{
                 [&](const Read& read) {
                   return read.keys.size() + read.claims.size() * sizeof(Read::Claim);
                 },
                 [&](const Found& found) {
                   size_t bytes = 0;
                   for (const auto& difference : found.differences)
                     bytes += sizeof difference + size_of(difference.record);
                   return bytes;
                 },
                 [&](const Write& write) { return size_of_all(write.records); },
                 [&](const Prepare& prepare) { return prepare.key.size(); },
                 [&](const Promise& promise) { return size_of(promise.version) + size_of(promise.accepted); },
                 [&](const Accept& accept) { return size_of(accept.proposal); },
                 [&](const Forward& forward) { return forward.request->bytes(); },
                 [&](const Forwarded& answer) { return answer.reply->bytes(); },
                 [&](const Fetched& page) { return size_of_all(page.records); },
                 [&](const Nominees& page) {
                   size_t bytes = 0;
                   for (const Nominee& nominee : page.nominees)
                     bytes += nominee.position.size() + size_of(nominee.record);
                   return bytes;
                 },
                 [&](const Tallied& answer) { return answer.totals ? answer.totals->bytes() : 0; },
                 [&](const News&) { return kMiB; },  // It always ends its frame.
                 [&](const Amendment& news) { return news.changes.size(); },
                 [&](const Propose& proposal) { return proposal.value.size(); },
                 [&](const Vote& vote) { return vote.value.size(); },
                 [&](const auto&) { return size_t{0}; },
             },
             message);
}

}  // namespace gyre
