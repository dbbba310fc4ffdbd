// Runs the Redis dialect with no cluster behind it: each request is carried out at once, on one copy.
#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "node/atomic/effects.h"
#include "node/data/job.h"
#include "node/doors/redis/resp.h"

namespace gyre::test {

class Transcript {
 public:
  Transcript() {
    dialect.begin({7, [this] { return now; }});
  }
  Transcript(const Transcript&) = delete;

  // All that is said to `text`, when that arrives so many bytes at a time.
  std::string of(std::string_view text, size_t piece = SIZE_MAX) {
    std::string said;
    for (; !text.empty() && !hung_up_; text.remove_prefix(std::min(piece, text.size()))) {
      unused_ += text.substr(0, piece);
      std::string_view input = unused_;
      while (!hung_up_ && step(input, said)) continue;
      unused_.erase(0, unused_.size() - input.size());
    }
    return said;
  }

  RespDialect dialect;
  WallTime now{1'000'000s};
  std::vector<Request> requests;
  // It may give a request's reply in place of the copy's.
  std::function<std::optional<Reply>(const Request&)> intercept;

 private:
  bool step(std::string_view& input, std::string& said) {
    Dialect::Parsed parsed = dialect.parse(input);
    if (const auto* remark = std::get_if<Dialect::Remark>(&parsed)) {
      hung_up_ = remark->hang_up;
      said.append(remark->bytes).append(hung_up_ ? "[bye]" : "");
    } else if (auto* request = std::get_if<Request>(&parsed)) {
      std::optional<Reply> reply = intercept ? intercept(*request) : std::nullopt;
      dialect.format(reply ? std::move(*reply) : carry_out(*request), said);
      requests.push_back(std::move(*request));
    }
    return !std::holds_alternative<Dialect::NeedMore>(parsed);
  }

  Reply carry_out(Request request) {
    if (auto fault = request.fault()) return Reply::failure(Outcome::bad_request, std::move(*fault));
    if (const Scan* scan = std::get_if<Scan>(&request.action)) return {.result = page_for(*scan)};
    if (request.key() == nullptr) {
      Subtotals all;
      all.totals.groups[{}].count = page_for({}).entries.size();
      return {.result = std::move(all)};
    }
    const std::string key = stored_key(TableId::standard, *request.key());
    const Terms terms{key, now, table_};
    Record& version = versions_[key];
    expire(version, terms);
    if (!request.writes()) return reply_to_get({.record = version}, now);
    if (Put* put = std::get_if<Put>(&request.action)) {
      version = {};
      put->condition.absent = true;
    }
    return reply_for(apply(version, request, terms), request);
  }

  Page page_for(const Scan& scan) const {
    Page page;
    for (auto each = versions_.lower_bound(scan.cursor); each != versions_.end(); ++each) {
      const std::string key = user_key(each->first);
      if (reply_to_get({.record = each->second}, now).outcome != Outcome::done) continue;
      if (key.starts_with(scan.selection.prefix)) page.entries.push_back({std::string(key)});
      if (scan.limit == 0 || page.entries.size() < scan.limit) continue;
      page.cursor = position_after(each->first);
      break;
    }
    return page;
  }

  Table table_;
  std::map<std::string, Record> versions_;
  std::string unused_;
  bool hung_up_ = false;
};

}  // namespace gyre::test
