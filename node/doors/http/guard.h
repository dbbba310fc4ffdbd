// Keeps web pages from elsewhere out. A visitor's browser will send a page's requests to any address,
// loopback included, but it says truthfully whose they are, and for which host.
#pragma once

#include <optional>
#include <string_view>

#include "base/address.h"
#include "node/doors/http/reader.h"

namespace gyre::http {

// Throws a Problem if `host` is a name that such a page may have pointed at this peer (DNS rebinding).
void refuse_foreign_name(std::string_view host, const Address& own);
// Throws a Problem if a page from another origin made the request. A token does not make this needless: once
// a browser has been given one, it adds it to every page's requests.
void refuse_foreign_page(const Head& head, std::string_view host);

// From Bearer, or Basic's password. Empty if there is none.
std::string token_in(const Head& head);

}  // namespace gyre::http
