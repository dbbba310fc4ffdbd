// Bodies of JSON Lines. A load writes records as they arrive, however many, and stops at the first failure. A
// batch is checked whole, and then each of its lines succeeds or fails by itself.

#include <deque>
#include <utility>

#include <fmt/core.h>

#include "node/doors/http/routes.h"
#include "node/doors/http/window.h"
#include "present/entry_json.h"

namespace gyre::http {
namespace {

constexpr size_t kMaxBodyLineBytes = 64 * kMiB;  // An escape takes up to six bytes for one of a value.
constexpr size_t kMaxBatchLines = 10'000;

Problem at_line(uint64_t line, const Problem& problem, std::string_view consequence = "") {
  Problem placed(problem.status, fmt::format("line {}: {}{}", line, problem.what(), consequence));
  placed.line = line;
  return placed;
}

class LineByLine : public Exchange {
 public:
  explicit LineByLine(Call& call) : Exchange(call), terms_(call.request({})) {}

  void take_body(std::string_view piece) override {
    for (size_t end = 0; !fault_ && !piece.empty(); piece.remove_prefix(end)) {
      end = std::min(piece.find('\n'), piece.size() - 1) + 1;
      if (partial_.size() + end > kMaxBodyLineBytes)
        return reject({413, fmt::format("a line has at most {} MiB", kMaxBodyLineBytes / kMiB)});
      partial_ += piece.substr(0, end);
      if (partial_.ends_with('\n')) end_line();
    }
  }

  size_t held_bytes() const override { return partial_.capacity() + queued_bytes_ + window_.bytes(); }

 protected:
  // Throws std::invalid_argument.
  virtual std::vector<Request> requests_of(std::string_view line) = 0;

  // The body's last line needs no line break.
  bool has_last_line() const { return call_.reader.done() && !fault_ && !partial_.empty(); }
  bool drained() const { return queue_.empty() && window_.empty(); }
  bool can_submit() const {
    if (queue_.empty()) return false;
    const Request& next = queue_.front().request;
    return window_.admits(next) && (next.writes() || !call_.connection.crowded());
  }

  void end_line() {
    try {
      if (partial_.find_first_not_of(" \t\r\n") != std::string::npos) {
        for (Request& request : requests_of(partial_)) enqueue(std::move(request));
      }
      ++line_;
    } catch (const std::invalid_argument& fault) {
      reject({400, fault.what()});
    }
    partial_.clear();
  }

  void submit_next() {
    auto [request, line] = std::move(queue_.front());
    queue_.pop_front();
    queued_bytes_ -= request.bytes();
    const uint64_t ticket = window_.add(request, line);
    submit(std::move(request), ticket);
  }

  struct Queued {
    Request request;
    uint64_t line = 0;
  };

  std::deque<Queued> queue_;
  Window window_;
  std::optional<Problem> fault_;  // In the line at which reading stopped.
  uint64_t line_ = 1;

 private:
  void reject(Problem problem) { fault_ = std::move(problem); }

  void enqueue(Request request) {
    request.table = terms_.table;
    request.consistency = terms_.consistency;
    request.timeout = terms_.timeout;
    if (const auto fault = request.fault()) throw std::invalid_argument(*fault);
    queued_bytes_ += request.bytes();
    queue_.push_back({std::move(request), line_});
  }

  void answered(Reply& reply, uint64_t ticket) override { window_.answer(ticket, std::move(reply)); }

  const Request terms_;
  std::string partial_;
  size_t queued_bytes_ = 0;
};

class Load final : public LineByLine {
 public:
  using LineByLine::LineByLine;

  bool wants_body() const override { return queue_.empty() && !fault_; }
  bool can_advance() const override {
    return window_.front_is_answered() || can_submit() || has_last_line() ||
           (drained() && (fault_ || call_.reader.done()));
  }

  void advance() override {
    constexpr std::string_view kConsequence = ". All lines before it are written";
    if (window_.front_is_answered()) {
      const Window::Slot slot = window_.take_front();
      if (slot.reply->outcome != Outcome::done) throw at_line(slot.line, Problem(*slot.reply), kConsequence);
      written_ += std::exchange(last_written_, slot.line) != slot.line ? 1 : 0;
    } else if (can_submit()) {
      submit_next();
    } else if (has_last_line()) {
      end_line();
    } else if (fault_) {
      throw at_line(line_, *fault_, kConsequence);
    } else {
      call_.responder.send_json(fmt::format("{{\"written\":{}}}\n", written_));
    }
  }

 private:
  std::vector<Request> requests_of(std::string_view line) override { return reader_.read(line); }

  EntryReader reader_;
  uint64_t written_ = 0;
  uint64_t last_written_ = 0;  // A line with siblings makes several writes.
};

enum class Operation : uint8_t { put, get, erase, increment };

Condition condition_in(const Parameters& members) {
  Condition condition{.absent = members.flag("if_absent")};
  if (const auto version = members.text("if_version")) {
    condition.version = parse_stamp(*version);
    if (!condition.version) throw std::invalid_argument("`if_version` is not a version that Gyre gave");
  }
  return condition;
}

class Batch final : public LineByLine {
 public:
  using LineByLine::LineByLine;

  bool can_advance() const override {
    return fault_ || (call_.reader.done() &&
                      (has_last_line() || window_.front_is_answered() || can_submit() || drained()));
  }

  void advance() override {
    if (fault_) throw at_line(line_, *fault_, ". No line is applied");
    if (has_last_line()) return end_line();
    if (window_.front_is_answered()) return call_.responder.stream(result_of(window_.take_front()));
    can_submit() ? submit_next() : call_.responder.end_stream();
  }

 private:
  std::vector<Request> requests_of(std::string_view text) override {
    if (queue_.size() == kMaxBatchLines)
      throw std::invalid_argument(fmt::format("a batch has at most {} lines", kMaxBatchLines));
    EntryLine line = reader_.parse(text);
    std::vector<Request> one;
    one.push_back({.action = action_of(line), .sort = std::move(line.sort)});
    return one;
  }

  static Action action_of(EntryLine& line) {
    using enum Operation;
    const Parameters any(line.foreign, kMembers);
    if (!any.text("op")) throw std::invalid_argument("it has no `op`, which is get, put, delete or incr");
    const auto operation =
        any.choice<Operation>("op", {{"get", get}, {"put", put}, {"delete", erase}, {"incr", increment}});
    if ((operation == put) != line.value.has_value() || (operation != put && line.expires) ||
        !line.siblings.empty())
      throw std::invalid_argument("a put has one `value`, and nothing else has a `value` or `expires`");

    std::string& key = *line.key;
    if (operation == get) return Get{std::move(key), Parameters(line.foreign, {"op", "local"}).flag("local")};
    if (operation == increment) {
      const Parameters members(line.foreign, {"op", "by", "ttl"});
      return Increment{std::move(key), members.integer("by").value_or(1), members.duration("ttl")};
    }
    std::string context = any.text("context").value_or("");
    if (operation == erase) {
      return Delete{std::move(key),
                    condition_in({line.foreign, {"op", "if_version", "if_absent", "context"}}),
                    std::move(context)};
    }
    const Parameters members(line.foreign, {"op", "ttl", "if_version", "if_absent", "context"});
    return Put{std::move(key),        std::move(*line.value), members.duration("ttl"),
               condition_in(members), std::move(context),     line.expires};
  }

  static std::string result_of(const Window::Slot& slot) {
    if (slot.reply->outcome != Outcome::done) return problem_json(at_line(slot.line, Problem(*slot.reply)));
    const auto& entry = std::get<Entry>(slot.reply->result);
    std::string json = slot.has_value ? entry_json(slot.key, entry) : write_json(slot.key, entry);
    return json.insert(1, R"("status":200,)");
  }

  // `version` is here to be refused, since it could be meant as a condition.
  static inline const std::vector<std::string_view> kMembers{"op",         "ttl",       "by",      "local",
                                                             "if_version", "if_absent", "context", "version"};
  EntryReader reader_{{kMembers.begin(), kMembers.end()}};
};

}  // namespace

std::unique_ptr<Exchange> load_records(Call& call) { return std::make_unique<Load>(call); }
std::unique_ptr<Exchange> run_batch(Call& call) { return std::make_unique<Batch>(call); }

}  // namespace gyre::http
