#include "bench/load/run.h"

#include <algorithm>
#include <array>
#include <utility>

#include <absl/container/inlined_vector.h>
#include <fmt/format.h>

#include "cli/values.h"
#include "tests/process/harness.h"

namespace gyre::test::load {
namespace {

Verb parse_verb(const std::string& name) {
  return cli::parse_choice<Verb>(name, {{"get", Verb::get},
                                        {"put", Verb::put},
                                        {"put_expiring", Verb::put_expiring},
                                        {"put_if_absent", Verb::put_if_absent},
                                        {"increment", Verb::increment},
                                        {"erase", Verb::erase},
                                        {"walk", Verb::walk},
                                        {"scan_range", Verb::scan_range},
                                        {"scan_key", Verb::scan_key},
                                        {"query", Verb::query},
                                        {"aggregate", Verb::aggregate}});
}

// As JSON strings, without their quotes. A record with siblings repeats the first as its value.
std::vector<std::string_view> documents_in(std::string_view lines, bool siblings) {
  std::vector<std::string_view> documents;
  for (size_t at = siblings ? lines.find(R"("siblings":)") : 0;
       (at = lines.find(R"("{\")", at)) != lines.npos;) {
    documents.push_back(lines.substr(at + 1, lines.find('}', at) - at));
    at += documents.back().size();
  }
  return documents;
}

}  // namespace

std::string_view text_after(std::string_view text, std::string_view label, char end) {
  const size_t at = text.find(label);
  if (at == text.npos) return "";
  text.remove_prefix(at + label.size());
  return text.substr(0, text.find(end));
}

Order::Order(const std::string& json)
    : way(field(json, "/way")),
      path(field(json, "/path")),
      waits(field(json, "/waits") == "true"),
      table(field(json, "/table")),
      sorted(field(json, "/sorted") == "true"),
      siblings(std::stoull(field(json, "/siblings"))),
      verb(parse_verb(field(json, "/verb"))),
      share_of_puts(std::stod(field(json, "/share_of_puts"))),
      first(std::stoull(field(json, "/first"))),
      count(std::stoull(field(json, "/count"))),
      once(field(json, "/once") == "true"),
      callers(std::stoull(field(json, "/callers"))),
      depth(std::stoull(field(json, "/depth"))),
      page(static_cast<uint32_t>(std::stoul(field(json, "/page")))),
      seconds(std::stod(field(json, "/seconds"))),
      value_bytes(std::stoull(field(json, "/value_bytes"))),
      data_seed(std::stoull(field(json, "/data_seed"))),
      choice_seed(std::stoull(field(json, "/choice_seed"))) {
  for (const std::string& port : cli::parse_list(field(json, "/ports")))
    ports.push_back(cli::parse_port(port));
}

Run::Run(Order given)
    : order(std::move(given)), data(order.data_seed, order.value_bytes), random_(order.choice_seed) {
  if (order.verb != Verb::aggregate) return;
  for (uint64_t record = 0; record < order.count; ++record)
    cheap_records_ += data.price(record) < kCheapPrice ? 1 : 0;
}

bool Run::begin(Round& round) {
  round.began = steady_now();
  if (begun_ == 0) start_ = round.began;
  round.steps.clear();
  if (seconds(round.began - start_) > order.seconds) return false;
  for (; round.steps.size() < order.depth && (!order.once || begun_ < order.count); ++begun_) {
    round.steps.push_back({random_.chance(order.share_of_puts) ? Verb::put : order.verb,
                           order.first + (order.once ? begun_ : random_.below(order.count))});
  }
  return !round.steps.empty();
}

void Run::end(const Round& round) {
  last_end_ = steady_now();
  times_.add(last_end_ - round.began);
  if (order.verb != Verb::walk)
    done_ += round.steps.size() * (order.verb == Verb::aggregate ? order.count : 1);
}

std::string Run::figures_json() const {
  return fmt::format(R"({{"done":{},"seconds":{},"p50_ms":{},"p99_ms":{}}})", done_,
                     seconds(last_end_ - start_), 1e3 * seconds(times_.quantile(0.5)),
                     1e3 * seconds(times_.quantile(0.99)));
}

std::string Run::key(const Step& step) const {
  return data.key(order.sorted ? step.record - step.record % kGroup : step.record);
}

void Run::check_values(const Step& step, std::span<const std::string_view> values, Quotes quotes,
                       std::string_view cursor) {
  absl::InlinedVector<uint64_t, kGroup> records;
  for (const std::string_view value : values) {
    const std::optional<uint64_t> record = data.record_of(value, quotes);
    if (!record) FAIL("a value is no record's: ", printable(value.substr(0, 200)));
    records.push_back(*record);
  }
  if (step.verb == Verb::walk) return walked(records.size(), cursor);

  bool right = false;
  if (step.verb == Verb::get) {
    right =
        records.size() == order.siblings && std::ranges::count(records, step.record) == std::ssize(records);
  } else if (step.verb == Verb::scan_range) {
    const auto key_of = [this](uint64_t record) { return data.key(record); };
    right = !records.empty() && records[0] == step.record && (records.size() == kGroup || cursor.empty()) &&
            std::ranges::adjacent_find(records, std::greater_equal(), key_of) == records.end();
  } else {
    if (step.verb == Verb::query) std::ranges::sort(records);
    const uint64_t first = step.record - step.record % kGroup;
    right = records.size() == std::min(kGroup, order.count - first);
    for (size_t place = 0; right && place < records.size(); ++place) right = records[place] == first + place;
  }
  if (!right) FAIL(fmt::format("asked for record {}, and got [{}]", step.record, fmt::join(records, ", ")));
}

void Run::check_keys(std::span<const std::string_view> keys, std::string_view cursor) {
  for (const std::string_view key : keys) {
    if (!data.is_key(key)) FAIL("a key is no record's: ", printable(key));
  }
  walked(keys.size(), cursor);
}

void Run::walked(size_t records, std::string_view cursor) {
  done_ += records;
  walked_ += records;
  cursor_ = cursor;
  if (cursor.empty()) REQUIRE(std::exchange(walked_, 0) == order.count);
}

void Run::check_count(uint64_t cheap_records) { REQUIRE(cheap_records == cheap_records_); }

void Run::check_text(const Step& step, std::string_view text, std::string_view cursor) {
  if (step.verb == Verb::increment) {
    if (leading_number(text) == 0) FAIL("a counter's sum is ", printable(text));
  } else if (step.verb == Verb::aggregate) {
    uint64_t count = 0;
    for (const std::string& line : lines_of(std::string(text))) count += std::stoull(field(line, "/count"));
    check_count(count);
  } else if (step.verb == Verb::get && text.starts_with(R"({"id")")) {
    check_values(step, std::array{text}, Quotes::bare);
  } else if (!writes(step.verb)) {
    check_values(step, documents_in(text, order.siblings > 1), Quotes::escaped, cursor);
  }
}

}  // namespace gyre::test::load
