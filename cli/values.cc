#include "cli/values.h"

#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>

namespace gyre::cli {

std::vector<Address> parse_addresses(std::string_view text) {
  std::vector<Address> addresses;
  boost::split(addresses, text, [](char c) { return c == ','; });
  for (Address& address : addresses) address = parse_address(boost::trim_copy(address)).address();
  return addresses;
}

}  // namespace gyre::cli
