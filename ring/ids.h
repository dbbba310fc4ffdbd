#pragma once

#include <cstdint>
#include <string>

#include <fmt/core.h>

namespace gyre {

// Drawn at random when a data directory is made. A peer is its id; its address may change.
enum class PeerId : uint64_t { none = 0 };
enum class ClusterId : uint64_t { none = 0 };
enum class TableId : uint32_t {
  local = 0,             // What a peer notes for itself. It is never placed, sent or counted.
  standard = 1,          // The table that users know as `default`. Those that they make count on from it.
  ordered = 0x40000000,  // Added to the id of a table whose keys are stored in their own order.
  hints = 0x7fffffff,    // Writes that a peer keeps for replicas that it could not reach.
  entries = 0x80000000,  // Each local index has its entries at this plus its id.
};

// Whether it is one of the users' tables, or once was.
inline bool is_shared(TableId table) { return table != TableId::local && table < TableId::hints; }

inline bool is_ordered(TableId table) { return table >= TableId::ordered && table < TableId::hints; }

// Numbers the cluster's states, from 1.
using Epoch = uint32_t;

inline std::string to_string(PeerId id) { return fmt::format("{:016x}", static_cast<uint64_t>(id)); }
inline std::string to_string(ClusterId id) { return fmt::format("{:016x}", static_cast<uint64_t>(id)); }

}  // namespace gyre
