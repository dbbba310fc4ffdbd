#include <algorithm>

#include <boost/unordered/unordered_flat_set.hpp>

#include "wire/difference.h"

namespace gyre::coding {
namespace {

const std::string& begin_of(const Tract& tract) { return tract.range.begin; }

void put_ring(schema::Ring::Builder to, const Ring& ring, const Ring& base) {
  to.setReplicas(ring.replicas);
  to.setTokensPerWeight(ring.tokens_per_weight);
  const Difference holders(base.holders, ring.holders, &Holder::id);
  set_each(to.initKeptHolders(count(holders.kept)), holders.kept, std::identity());
  put_each(to.initHolders(count(holders.added)), holders.added, [](auto each, const Holder& holder) {
    each.setId(raw(holder.id));
    each.setWeight(holder.weight);
    each.setZone(blob(holder.zone));
  });
  const Difference nodes(base.nodes, ring.nodes, &VirtualNode::token);
  set_each(to.initKeptNodes(count(nodes.kept)), nodes.kept, std::identity());
  put_each(to.initNodes(count(nodes.added)), nodes.added, [](auto each, const VirtualNode& node) {
    each.setToken(node.token);
    each.setPeer(raw(node.peer));
  });
}

Ring take_ring(schema::Ring::Reader from, const Ring& base, const ClusterState& state) {
  const auto take_holder = [](auto each) {
    return Holder{PeerId{each.getId()}, each.getWeight(), text(each.getZone())};
  };
  const auto take_node = [](auto each) { return VirtualNode{each.getToken(), PeerId{each.getPeer()}}; };
  Ring ring{
      from.getReplicas(),
      from.getTokensPerWeight(),
      revised(base.holders, from.getKeptHolders(), take_each(from.getHolders(), take_holder), &Holder::id),
      revised(base.nodes, from.getKeptNodes(), take_each(from.getNodes(), take_node), &VirtualNode::token),
  };
  require(!ring.nodes.empty() && ring.replicas >= 1 && ring.replicas <= kMaxReplicas);
  boost::unordered_flat_set<PeerId> holders;
  for (const Holder& holder : ring.holders) {
    require(state.find(holder.id) != nullptr);
    holders.insert(holder.id);
  }
  for (const VirtualNode& node : ring.nodes) require(holders.contains(node.peer));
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

void put(schema::Layout::Builder to, const Layout& layout, const Layout& base) {
  put_ring(to.initRing(), layout.ring, base.ring);
  put(to.initDirectory(), layout.directory);
  const Difference tracts(base.tracts, layout.tracts, begin_of);
  set_each(to.initKeptTracts(count(tracts.kept)), tracts.kept, std::identity());
  put_each(to.initTracts(count(tracts.added)), tracts.added, [](auto each, const Tract& tract) {
    put_range(each, tract.range);
    put_each(each.initBuckets(count(tract.buckets)), tract.buckets,
             [](auto bucket, const Peers& peers) { put_peers(bucket, peers); });
  });
  to.setSince(layout.since);
}

Layout take(schema::Layout::Reader from, const Layout& base, const ClusterState& state) {
  const auto take_tract = [](auto each) {
    return Tract{take_range(each),
                 take_each(each.getBuckets(), [](auto bucket) { return take_peers(bucket); })};
  };
  Layout layout{take_ring(from.getRing(), base.ring, state), take(from.getDirectory(), state),
                revised(base.tracts, from.getKeptTracts(), take_each(from.getTracts(), take_tract), begin_of),
                from.getSince()};
  for (const Tract& tract : layout.tracts) {
    require(!tract.buckets.empty() && tract.buckets.size() <= kSalts);
    for (const Peers& peers : tract.buckets)
      require(std::ranges::all_of(peers, [&](PeerId peer) { return layout.ring.holds(peer); }));
  }
  require_in_order(layout.tracts, state);
  return layout;
}

}  // namespace gyre::coding
