// The work that one HTTP request causes, from its head to the end of its response.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

#include "node/doors/conversation.h"
#include "node/doors/http/backend.h"
#include "node/doors/http/reader.h"
#include "node/doors/http/responder.h"
#include "node/doors/http/target.h"

namespace gyre::http {

// One request, as far as it is known, and the ways to answer it.
struct Call {
  Connection& connection;
  Backend& backend;
  Reader reader;
  Responder responder{connection, reader};
  std::string table = "default";
  std::string name;  // The key, index or file at the end of the path.
  Parameters parameters;

  const Head& head() const { return reader.head(); }
  // For the table, and with the consistency and the timeout that were asked for.
  Request request(Action action) const;

  // Answers with any Problem that `work` throws.
  void attempt(const auto& work) {
    try {
      work();
    } catch (const Problem& problem) {
      responder.fail(problem);
    } catch (const std::invalid_argument& fault) {
      responder.fail({400, fault.what()});
    }
  }
};

// The door drives it, and only while the client and the peer both have room, until the response is done. Any
// step may throw a Problem.
class Exchange {
 public:
  explicit Exchange(Call& call) : call_(call) {}
  virtual ~Exchange() = default;

  virtual bool wants_body() const { return true; }
  virtual void take_body(std::string_view) {}
  virtual bool can_advance() const = 0;
  virtual void advance() = 0;
  virtual size_t held_bytes() const { return 0; }

  // While it is, it must be kept.
  bool awaiting_replies() const { return awaited_ > 0; }

 protected:
  // Has `answered` called with the ticket, perhaps at once, unless the response is done by then.
  void submit(Request request, uint64_t ticket = 0);
  virtual void answered(Reply& reply, uint64_t ticket) = 0;

  Call& call_;

 private:
  size_t awaited_ = 0;
};

using Presenter = void (*)(Call&, Reply&);

// Makes one request, whose value is the body if it is a Put. `present` answers, if the request is done.
std::unique_ptr<Exchange> ask(Call& call, Request request, Presenter present);

}  // namespace gyre::http
