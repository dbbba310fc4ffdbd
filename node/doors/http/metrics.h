#pragma once

#include <string>

namespace gyre {
class Peer;
}

namespace gyre::http {

// In Prometheus's text format. It asks no other peer, so it works whatever state the cluster is in.
std::string metrics_of(Peer& peer);

}  // namespace gyre::http
