// Keeps web pages from elsewhere out. A visitor's browser will send a page's requests to any address,
// loopback included, but it says truthfully whose they are, and for which host.
#pragma once

#include <optional>
#include <string_view>

#include "base/address.h"
#include "node/doors/http/reader.h"

namespace gyre::http {

// Throws a Problem if a page from another origin made the request, or if `host` is a name that such a page
// may have pointed at this peer (DNS rebinding).
void refuse_strangers(const Head& head, std::optional<std::string_view> host, const Address& own);

}  // namespace gyre::http
