// Loopback proxies for peers to advertise, so that a test can cut and count what passes between them.
#pragma once

#include <cstdint>
#include <memory>

#include "base/address.h"

namespace gyre::test {

// Peers are named by the addresses of their proxies. Clients' connections pass uncut and uncounted.
class Switchboard {
 public:
  Switchboard();
  ~Switchboard();

  // Opens a proxy to this loopback port, and returns its address.
  Address front(uint16_t port);

  // What `from` sends to `to` is held up until the cut is mended, as TCP would have it. Cuts may overlap.
  void cut(const Address& from, const Address& to);
  void mend(const Address& from, const Address& to);

  uint64_t bytes_passed() const;
  // How often a cut has held something up on its way from `from` to `to`.
  uint64_t holdups(const Address& from, const Address& to) const;

 private:
  struct Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace gyre::test
