#pragma once

#include "node/doors/dialect.h"

namespace gyre {

class NativeDialect final : public Dialect {
 public:
  Parsed parse(std::string_view& input) override;
  void format(const Reply& reply, bool to_a_write, std::string& out) override;
};

}  // namespace gyre
