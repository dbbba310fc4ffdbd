#include "node/doors/http/guard.h"

#include <string>

#include <arpa/inet.h>
#include <boost/beast/core/string.hpp>
#include <fmt/core.h>

#include "base/text.h"
#include "node/doors/http/problem.h"
#include "present/spelling.h"

namespace gyre::http {
namespace {

std::string_view without_port(std::string_view host) {
  const size_t last = host.find_last_not_of("0123456789");
  return last != std::string_view::npos && host[last] == ':' ? host.substr(0, last) : host;
}

bool is_ip_literal(std::string_view name) {
  const bool six = name.starts_with('[') && name.ends_with(']');
  const std::string text(six ? name.substr(1, name.size() - 2) : name);
  in6_addr ignored{};
  return inet_pton(six ? AF_INET6 : AF_INET, text.c_str(), &ignored) == 1;
}

// Nobody else can choose where these lead.
bool is_own_name(std::string_view name, const Address& own) {
  using boost::beast::iequals;
  return iequals(name, without_port(own)) || iequals(name, "localhost") || is_ip_literal(name);
}

bool is_same_origin(std::string_view origin, std::string_view host) {
  const size_t scheme = origin.find("://");
  return scheme != std::string_view::npos && boost::beast::iequals(origin.substr(scheme + 3), host);
}

}  // namespace

void refuse_foreign_name(std::string_view host, const Address& own) {
  if (!is_own_name(without_port(host), own)) {
    throw Problem(403,
                  fmt::format("'{}' is not this peer's name. Use an IP address, localhost, or the name that "
                              "it was given with --advertise",
                              printable(host.substr(0, 256))));
  }
}

void refuse_foreign_page(const Head& head, std::string_view host) {
  // `none` is the user's own doing, such as an address that was typed. `same-site` includes other ports.
  const bool foreign_site = head.fetch_site && head.fetch_site != "same-origin" && head.fetch_site != "none";
  if (foreign_site || (head.origin && !is_same_origin(*head.origin, host)))
    throw Problem(403, "a web page from another origin may not use this peer");
}

std::string token_in(const Head& head) {
  if (!head.authorization) return {};
  std::string_view value = *head.authorization;
  const std::string_view scheme = value.substr(0, value.find(' '));
  value.remove_prefix(std::min(value.find_first_not_of(' ', scheme.size()), value.size()));
  if (boost::beast::iequals(scheme, "Bearer")) return std::string(value);
  if (!boost::beast::iequals(scheme, "Basic")) return {};
  const std::string pair = from_base64(value).value_or("");
  const size_t colon = pair.find(':');
  return colon == std::string::npos ? "" : pair.substr(colon + 1);
}

}  // namespace gyre::http
