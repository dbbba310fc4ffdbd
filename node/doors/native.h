#pragma once

#include "node/doors/dialect.h"

namespace gyre {

class NativeDialect final : public Dialect {
 public:
  Parsed parse(std::string_view& input) override;
  std::optional<std::string> farewell(std::string_view input) const override;
  void format(Reply&& reply, std::string& out) override;
  std::string refusal(Refusal why) const override;
};

}  // namespace gyre
