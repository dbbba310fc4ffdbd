// All that a client decides, with no I/O and no clock of its own: when a request may go, on which line, and
// what is done when that fails.
//
// Only one request for a record is ever under way, so neither a retry nor a second connection can reorder
// them. A request goes to a second peer only if it is a read, or surely did not arrive, or was answered
// "not applied".
#pragma once

#include <cstddef>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "client/line.h"

namespace gyre::client {

using LineId = size_t;

// The sockets. None of these calls the dispatcher before it returns.
class Wires {
 public:
  virtual ~Wires() = default;

  virtual Instant now() = 0;
  virtual void dial(LineId line, const Address& address) = 0;
  // Returns how much it took, without blocking.
  virtual size_t write(LineId line, std::string_view bytes) = 0;
  // Whether a line that has been idle is still open.
  virtual bool intact(LineId line) = 0;
  // Nothing more is written to that connection, or reported of it.
  virtual void hang_up(LineId line) = 0;
};

class Dispatcher {
 public:
  static constexpr size_t kMaxCalls = 1024;  // Under way at once.
  static constexpr size_t kMaxBytes = 16 * kMiB;
  static constexpr Duration kCheckInterval = 25ms;

  Dispatcher(Wires& wires, const std::vector<Address>& peers, Routing routing, std::string token = "");

  // Past the limits above it waits its turn, and its timeout does not run until then.
  void submit(Request request, OnReply on_reply);
  // Sends what can be sent. It is due after `submit`, after each event, and every kCheckInterval while busy.
  void advance();
  // Hands over one reply, and returns whether there was one. Only this runs the user's code.
  bool deliver();

  void on_connected(LineId line) { lines_[line].connected(token_); }
  void on_input(LineId line, std::string_view bytes);
  void on_failure(LineId line, std::string_view cause);
  // The two ends do not trust each other.
  void on_mistrust(LineId line, std::string_view cause);
  bool expects_input(LineId line) const { return lines_[line].waiting(); }

  // Requests whose replies have not been handed over.
  size_t pending() const { return pending_; }
  bool full() const { return pending_ >= kMaxCalls || pending_bytes_ >= kMaxBytes; }
  bool has_replies() const { return !finished_.empty(); }
  bool busy() const;

  // As in Client.
  std::optional<Address> peer();
  void set_peers(const std::vector<Address>& peers);
  void move_on();
  // Every request ends at once, from now on.
  void shut();

 private:
  // A peer answers in order, so what may take long has a line of its own, as does the asking for the ring.
  enum Lane : size_t { records, others, upkeep, kLanes };

  static ContactId contact_of(LineId line) { return line / kLanes; }
  LineId line_for(ContactId contact, const Call& call) const;

  void admit(CallPtr call);
  void start(CallPtr call);
  void route(CallPtr call);
  void open(LineId id);
  void flush(LineId id);
  void answered(ContactId by, CallPtr call, Reply&& reply);
  void fail_over(ContactId from, Line::Withdrawn withdrawn, std::string_view cause);
  void finish(CallPtr call);
  void hang_up(LineId id, std::string_view cause, bool denied = false);
  void hang_up_on(ContactId contact);

  void check(LineId id);
  bool should_leave(LineId id, const Call& call, bool sent);
  bool silence_is_suspect(LineId id);
  void keep_up();

  Wires& wires_;
  std::string token_;
  Guide guide_;
  std::deque<Line> lines_;  // One for each lane of each contact.
  Instant now_;

  std::deque<CallPtr> waiting_;  // For room.
  std::deque<CallPtr> ready_;    // For a peer to be chosen.
  std::deque<CallPtr> finished_;
  boost::unordered_flat_map<size_t, Call*> last_of_subject_;
  size_t pending_ = 0;
  size_t pending_bytes_ = 0;
  size_t admitted_ = 0;
  size_t admitted_bytes_ = 0;

  std::optional<ContactId> last_peer_;
  Instant next_check_;
  std::optional<Instant> refreshed_at_;
  bool refreshing_ = false;
  bool shut_ = false;
};

}  // namespace gyre::client
