#include "wire/request.h"

#include <algorithm>
#include <cctype>
#include <span>
#include <stdexcept>

#include "base/overloaded.h"
#include "base/text.h"
#include "wire/faults.h"

namespace gyre {
namespace {

using Fault = std::optional<std::string>;

constexpr size_t kMaxContextBytes = 512 * kKiB;

Fault fault_in_name(std::string_view name, std::string_view of_what) {
  const auto fits = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-' || c == '.'; };
  if (name == "." || name == "..")
    return fmt::format("'{}' cannot be {}'s name, since no URL could have it in its path", name, of_what);
  if (!name.empty() && name.size() <= kMaxNameBytes && std::ranges::all_of(name, fits)) return {};
  return fmt::format("'{}' cannot be {}'s name, which is 1 to {} of A-Z, a-z, 0-9, '_', '-' and '.'",
                     printable(name.substr(0, kMaxNameBytes)), of_what, kMaxNameBytes);
}

Fault fault_in_field(std::string_view field) {
  if (!field.empty() && field.size() <= kMaxFieldBytes) return {};
  return fmt::format("a field's name has 1 to {} bytes, and this one has {}", kMaxFieldBytes, field.size());
}

Fault fault_in_query(const Selection& selection, std::vector<std::string> fields,
                     const std::string& one_more) {
  if (std::max(fields.size(), selection.where.size()) > kMaxFields)
    return fmt::format("a request has at most {0} fields and {0} conditions", kMaxFields);
  if (!one_more.empty()) fields.push_back(one_more);
  for (const Where& where : selection.where) {
    fields.push_back(where.field);
    if (where.value.size() > kMaxConditionBytes)
      return fmt::format("the value in a condition has at most {} bytes", kMaxConditionBytes);
  }
  for (const std::string& field : fields) {
    if (Fault fault = fault_in_field(field)) return fault;
  }
  if (std::max({selection.from.value_or("").size(), selection.to.value_or("").size(),
                selection.prefix.size()}) > kMaxKeyBytes)
    return fmt::format("a bound or a prefix has at most {} bytes", kMaxKeyBytes);
  return selection.key ? fault_in_key(*selection.key) : std::nullopt;
}

Fault fault_in(const Scan& scan) { return fault_in_query(scan.selection, scan.fields, scan.order_by); }
Fault fault_in(const Aggregate& sum) { return fault_in_query(sum.selection, sum.fields, sum.group_by); }

Fault fault_in(const CreateIndex& create) {
  if (create.partitioning == Partitioning::range && !create.global)
    return "a local index lies with its records, and has no partitions of its own. Add --global";
  const Fault fault = fault_in_name(create.name, "an index");
  return fault ? fault : fault_in_field(create.field);
}
Fault fault_in(const DropIndex& drop) { return fault_in_name(drop.name, "an index"); }

Fault fault_in(const CreateToken& create) { return fault_in_name(create.grant.name, "a token"); }
Fault fault_in(const RevokeToken& revoke) { return fault_in_name(revoke.name, "a token"); }

Fault fault_in(const Reweigh& reweigh) {
  if (is_weight(reweigh.weight)) return {};
  return fmt::format("a weight must be from {} to {}", kMinWeight, kMaxWeight);
}

Fault fault_in_keys(const std::vector<std::string>& keys, size_t most) {
  if (keys.size() > most) return fmt::format("give at most {} keys, and not {}", most, keys.size());
  for (const std::string& key : keys) {
    if (Fault fault = fault_in_key(key)) return fault;
  }
  return {};
}

Fault fault_in_ttl(std::optional<Duration> ttl) {
  return ttl && (*ttl < 1ms || *ttl > kMaxTtl) ? Fault("a ttl must be from 1ms to 100 years") : Fault();
}

Fault fault_in(const CreateTable& create) {
  if (!create.split_at.empty() && create.partitioning != Partitioning::range)
    return "only a range table has places to split at. Add --partition range";
  const Fault fault = fault_in_ttl(create.ttl);
  return fault ? fault : fault_in_keys(create.split_at, kMaxSplitPoints);
}

Fault fault_in(const PinKeys& pin) {
  return pin.keys.empty() ? "give at least one key" : fault_in_keys(pin.keys, kMaxDirectives);
}

Fault fault_in(const SpreadKeys& spread) {
  if (spread.buckets < 1 || spread.buckets > kSalts)
    return fmt::format("buckets must be from 1 to {}", kSalts);
  if (spread.partition && (spread.from || spread.to))
    return "give either a key or a range of keys, and not both";
  if (spread.from && spread.to && *spread.from >= *spread.to) return "--from must come before --to";
  for (const auto* key : {&spread.partition, &spread.from, &spread.to}) {
    if (Fault fault = *key ? fault_in_key(**key) : Fault()) return fault;
  }
  return {};
}

Fault fault_in(const auto& action) {
  if constexpr (requires { action.key; }) {
    if (Fault fault = fault_in_key(action.key)) return fault;
  }
  if constexpr (requires { action.value; }) {
    if (Fault fault = fault_in_value(action.value)) return fault;
  }
  if constexpr (requires { action.ttl; }) {
    if (Fault fault = fault_in_ttl(action.ttl)) return fault;
  }
  if constexpr (requires { action.expires; }) {
    if (action.expires && *action.expires != kNeverExpires &&
        (*action.expires < WallTime() || *action.expires > kLastExpiry))
      return "an expiry time must be in the years 1970 to 9999";
  }
  if constexpr (requires { action.condition; }) {
    if (action.condition.version && action.condition.absent)
      return "a key cannot both have a version and be absent";
    if (action.context.size() > kMaxContextBytes) return "the context does not come from a get of this key";
  }
  return {};
}

size_t operand_bytes(const Update& update) {
  size_t total = 0;
  for (const Step& step : update.steps) total += step.operand.size();
  return total;
}

Fault fault_in(const Update& update) {
  if (update.steps.empty() || update.steps.size() > kMaxSteps)
    return fmt::format("an update has 1 to {} steps, and this one has {}", kMaxSteps, update.steps.size());
  if (operand_bytes(update) > kMaxValueBytes) {
    return fmt::format("the values in an update have at most {} bytes (8 MiB) in all, and these have {}",
                       kMaxValueBytes, operand_bytes(update));
  }
  for (const Step& step : update.steps) {
    if (step.guards >= 2 * Step::sooner) return "a step has a guard that this version of Gyre does not know";
    if (Fault fault = fault_in(step)) return fault;
  }
  return fault_in_key(update.key);
}

}  // namespace

Fault fault_in_key(std::string_view key) {
  if (!key.empty() && key.size() <= kMaxKeyBytes) return {};
  return fmt::format("a key has 1 to {} bytes, and this one has {}", kMaxKeyBytes, key.size());
}

Fault fault_in_value(std::string_view value) {
  if (value.size() <= kMaxValueBytes) return {};
  return fmt::format("a value has at most {} bytes (8 MiB), and this one has {}", kMaxValueBytes,
                     value.size());
}

const std::string* Request::key() const {
  return std::visit(
      [](const auto& what) -> const std::string* {
        if constexpr (requires { what.key; }) return &what.key;
        return nullptr;
      },
      action);
}

const Selection* Request::selection() const {
  if (const Scan* scan = std::get_if<Scan>(&action)) return &scan->selection;
  const Aggregate* aggregate = std::get_if<Aggregate>(&action);
  return aggregate != nullptr ? &aggregate->selection : nullptr;
}

size_t Request::bytes() const {
  const Put* put = std::get_if<Put>(&action);
  const Update* update = std::get_if<Update>(&action);
  size_t conditions = 0;
  for (const Where& where : selection() != nullptr ? std::span(selection()->where) : std::span<const Where>())
    conditions += where.field.size() + where.value.size();
  return sizeof(Request) + conditions + (key() != nullptr ? key()->size() : 0) +
         (put != nullptr ? put->value.size() + put->context.size() : 0) +
         (update != nullptr ? update->steps.size() * sizeof(Step) + operand_bytes(*update) : 0);
}

bool Request::writes() const {
  return !std::holds_alternative<Get>(action) && selection() == nullptr &&
         !std::holds_alternative<Inspect>(action) && !std::holds_alternative<Audit>(action) &&
         !std::holds_alternative<Compact>(action);
}

bool Request::concerns_one_peer() const {
  const Get* get = std::get_if<Get>(&action);
  const Scan* scan = std::get_if<Scan>(&action);
  return (get != nullptr && get->local) || (scan != nullptr && scan->local) ||
         std::holds_alternative<Leave>(action) || std::holds_alternative<Audit>(action) ||
         std::holds_alternative<Compact>(action);
}

bool Request::conditional() const {
  return std::visit(
      [](const auto& what) {
        if constexpr (requires { what.condition; }) return static_cast<bool>(what.condition);
        return requires { what.by; } || requires { what.steps; };
      },
      action);
}

Fault Request::fault() const {
  if (Fault fault = fault_in_name(table, "a table")) return fault;
  if (sort && key() == nullptr) return "a sort key goes only with a request for one record";
  if (sort && sort->size() > kMaxSortKeyBytes)
    return fmt::format("a sort key has at most {} bytes, and this one has {}", kMaxSortKeyBytes,
                       sort->size());
  if (timeout <= 0s || timeout > kMaxTimeout) {
    return fmt::format("a timeout must be above zero and at most {}", format_duration(kMaxTimeout));
  }
  if (consistency == Consistency::one && conditional()) {
    return "a conditional write or an increment needs a quorum, and cannot use --consistency one";
  }
  return std::visit([](const auto& what) { return fault_in(what); }, action);
}

size_t Reply::bytes() const {
  const auto size_of = [](const Entry& entry) {
    size_t total =
        sizeof entry + entry.key.size() + entry.value.size() + entry.context.size() + entry.sort.size();
    for (const std::string& sibling : entry.siblings) total += sizeof(std::string) + sibling.size();
    return total;
  };
  return error.size() + std::visit(Overloaded{
                                       size_of,
                                       [&](const Page& page) {
                                         size_t total = 0;
                                         for (const Entry& entry : page.entries) total += size_of(entry);
                                         return total;
                                       },
                                       [](const Updated& updated) {
                                         size_t total = 0;
                                         for (const StepResult& step : updated.results)
                                           total += sizeof step + step.value.size() + step.sum.size();
                                         return total;
                                       },
                                       [](const Subtotals& part) { return part.totals.bytes(); },
                                       [](const auto&) { return sizeof(Reply); },
                                   },
                                   result);
}

Term sort_term(const Table& table, const std::optional<std::string>& sort) {
  if (sort.has_value() != (table.sort_key != SortKey::none)) {
    throw std::invalid_argument(fmt::format(
        "the table '{}' has {}", table.name,
        sort ? "no sort keys. A table made with --sort-key has" : "sort keys, so give one with --sort"));
  }
  if (table.sort_key != SortKey::number) return sort ? text_term(*sort) : Term();
  if (std::optional<Term> number = number_term(*sort)) return std::move(*number);
  throw std::invalid_argument(fmt::format("the sort keys of the table '{}' are numbers, and '{}' is not one",
                                          table.name, printable(*sort)));
}

}  // namespace gyre
