#include <algorithm>

#include "wire/coding.h"

namespace gyre::coding {
namespace {

void put_ring(schema::Ring::Builder to, const Ring& ring) {
  to.setReplicas(ring.replicas);
  to.setTokensPerWeight(ring.tokens_per_weight);
  put_each(to.initHolders(count(ring.holders)), ring.holders, [](auto each, const Holder& holder) {
    each.setId(raw(holder.id));
    each.setWeight(holder.weight);
    each.setZone(blob(holder.zone));
  });
  put_each(to.initNodes(count(ring.nodes)), ring.nodes, [](auto each, const VirtualNode& node) {
    each.setToken(node.token);
    each.setPeer(raw(node.peer));
  });
}

Ring take_ring(schema::Ring::Reader from, const ClusterState& state) {
  Ring ring{
      from.getReplicas(),
      from.getTokensPerWeight(),
      take_each(
          from.getHolders(),
          [](auto each) { return Holder{PeerId{each.getId()}, each.getWeight(), text(each.getZone())}; }),
      take_each(from.getNodes(),
                [](auto each) { return VirtualNode{each.getToken(), PeerId{each.getPeer()}}; }),
  };
  require(!ring.nodes.empty() && ring.replicas >= 1 && ring.replicas <= kMaxReplicas);
  require(strictly_rising(ring.holders, &Holder::id) && strictly_rising(ring.nodes, &VirtualNode::token));
  for (const Holder& holder : ring.holders) require(state.find(holder.id) != nullptr);
  for (const VirtualNode& node : ring.nodes) require(ring.holds(node.peer));
  return ring;
}

void put_peers(auto to, const Peers& peers) { set_each(to.initPeers(count(peers)), peers, raw<PeerId>); }

Peers take_peers(auto from) {
  const std::vector<PeerId> peers = take_each(from.getPeers(), peer_id);
  require(!peers.empty());
  return {peers.begin(), peers.end()};
}

void require_in_order(const auto& items, const ClusterState& state) {
  for (std::string_view reached; const auto& item : items) {
    const TableId table = table_at(item.range.begin);
    require(state.find(table) != nullptr && item.range == intersection(item.range, whole_table(table)) &&
            item.range.begin >= reached);
    reached = item.range.end;
  }
}

}  // namespace

void put(schema::Directory::Builder to, const Directory& directory) {
  put_each(to.initPins(count(directory.pins)), directory.pins, [](auto each, const Pin& pin) {
    put_range(each, pin.range);
    put_peers(each, pin.peers);
  });
  put_each(to.initSpreads(count(directory.spreads)), directory.spreads, [](auto each, const Spread& spread) {
    put_range(each, spread.range);
    each.setBuckets(spread.buckets);
  });
}

Directory take(schema::Directory::Reader from, const ClusterState& state) {
  Directory directory{
      take_each(from.getPins(), [](auto each) { return Pin{take_range(each), take_peers(each)}; }),
      take_each(from.getSpreads(), [](auto each) {
        require(each.getBuckets() >= 2 && each.getBuckets() <= kSalts);
        return Spread{take_range(each), each.getBuckets()};
      })};
  require_in_order(directory.pins, state);
  require_in_order(directory.spreads, state);
  return directory;
}

void put(schema::Layout::Builder to, const Layout& layout) {
  put_ring(to.initRing(), layout.ring);
  put(to.initDirectory(), layout.directory);
  put_each(to.initTracts(count(layout.tracts)), layout.tracts, [](auto each, const Tract& tract) {
    put_range(each, tract.range);
    put_each(each.initBuckets(count(tract.buckets)), tract.buckets,
             [](auto bucket, const Peers& peers) { put_peers(bucket, peers); });
  });
  to.setSince(layout.since);
}

Layout take(schema::Layout::Reader from, const ClusterState& state) {
  Layout layout{take_ring(from.getRing(), state), take(from.getDirectory(), state), {}, from.getSince()};
  layout.tracts = take_each(from.getTracts(), [&](auto each) {
    Tract tract{take_range(each),
                take_each(each.getBuckets(), [](auto bucket) { return take_peers(bucket); })};
    require(!tract.buckets.empty() && tract.buckets.size() <= kSalts);
    for (const Peers& peers : tract.buckets)
      require(std::ranges::all_of(peers, [&](PeerId peer) { return layout.ring.holds(peer); }));
    return tract;
  });
  require_in_order(layout.tracts, state);
  return layout;
}

}  // namespace gyre::coding
