#pragma once

#include "node/doors/dialect.h"

namespace gyre {

class NativeDialect final : public Dialect {
 public:
  Parsed parse(std::string_view& input) override;
  void format(Reply&& reply, std::string& out) override;
  std::string refusal(Refusal why) const override;
};

}  // namespace gyre
