#include "cli/values.h"

#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>

namespace gyre::cli {

std::string not_empty(const std::string& text) {
  if (text.empty()) throw std::invalid_argument("it cannot be empty");
  return text;
}

std::vector<std::string> parse_list(std::string_view text) {
  std::vector<std::string> items;
  boost::split(items, text, [](char c) { return c == ','; });
  for (std::string& item : items) boost::trim(item);
  return items;
}

std::vector<Address> parse_addresses(std::string_view text) {
  std::vector<Address> addresses = parse_list(text);
  for (Address& address : addresses) address = parse_address(address).address();
  return addresses;
}

}  // namespace gyre::cli
