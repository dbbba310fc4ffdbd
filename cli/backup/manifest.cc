#include "cli/backup/manifest.h"

#include <algorithm>
#include <initializer_list>
#include <stdexcept>

#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <xxhash.h>

#include "base/text.h"
#include "present/json.h"
#include "present/overview.h"
#include "present/spelling.h"

namespace gyre::cli::backup {
namespace {

constexpr std::string_view kRecordsExtension = ".records";
constexpr size_t kMaxManifestBytes = 64 * kMiB;
constexpr int kMaxManifestDepth = 16;

std::string hex(uint64_t number) { return fmt::format("{:016x}", number); }

// Of its contents and not its bytes, so that it survives a copy that changes the ends of lines.
std::string checksum_of(const Json& contents) {
  const std::string line = json_line(contents);
  return hex(XXH3_64bits(line.data(), line.size()));
}

Json json_of(const SavedTable& table) {
  const auto& [name, options, indexes, spreads, pins] = table.schema;
  Json json = {{"name", name},
               {"file", table.file},
               {"records", table.fingerprint.records},
               {"bytes", table.fingerprint.bytes},
               {"checksum", hex(table.fingerprint.checksum)},
               {"conflicts", name_of(options.conflicts)},
               {"sort_key", name_of(options.sort_key)},
               {"ordered", options.partitioning == Partitioning::range}};
  if (options.ttl) json["ttl_microseconds"] = options.ttl->count();
  for (const std::string& key : options.split_at) set_bytes(json["split_at"].emplace_back(), "key", key);
  for (const CreateIndex& index : indexes) {
    Json& each = json["indexes"].emplace_back();
    each["name"] = index.name;
    set_bytes(each, "field", index.field);
    each["global"] = index.global;
    each["ordered"] = index.partitioning == Partitioning::range;
  }
  for (const SpreadKeys& spread : spreads) {
    Json& each = json["spreads"].emplace_back();
    if (spread.partition) set_bytes(each, "key", *spread.partition);
    if (spread.from) set_bytes(each, "from", *spread.from);
    if (spread.to) set_bytes(each, "to", *spread.to);
    each["buckets"] = spread.buckets;
  }
  for (const Schema::PinnedKey& pin : pins) {
    Json& each = json["pins"].emplace_back();
    set_bytes(each, "key", pin.key);
    each["peers"] = pin.peers;
  }
  return json;
}

// The inverse of set_bytes.
std::optional<std::string> bytes_in(const Json& object, const std::string& name) {
  if (object.contains(name)) return object.at(name).get<std::string>();
  if (!object.contains(name + "_base64")) return std::nullopt;
  std::optional<std::string> bytes = from_base64(object.at(name + "_base64").get<std::string>());
  if (!bytes) throw std::invalid_argument("a key is not base64");
  return bytes;
}

template <class Choice>
Choice choice_in(const Json& name, std::initializer_list<Choice> choices) {
  for (const Choice choice : choices) {
    if (name_of(choice) == name.get<std::string>()) return choice;
  }
  throw std::invalid_argument("a table has an unknown option");
}

Partitioning partitioning_in(const Json& object) {
  return object.at("ordered").get<bool>() ? Partitioning::range : Partitioning::hash;
}

SavedTable table_in(const Json& json, size_t number) {
  const auto list = [&](const char* name) { return json.contains(name) ? json.at(name) : Json::array(); };
  Schema schema{json.at("name").get<std::string>()};
  schema.options = {
      .conflicts = choice_in(json.at("conflicts"), {Conflicts::latest, Conflicts::keep}),
      .sort_key = choice_in(json.at("sort_key"), {SortKey::none, SortKey::text, SortKey::number}),
      .partitioning = partitioning_in(json)};
  if (json.contains("ttl_microseconds"))
    schema.options.ttl = Duration(json.at("ttl_microseconds").get<int64_t>());
  for (const Json& each : list("split_at")) schema.options.split_at.push_back(bytes_in(each, "key").value());
  for (const Json& each : list("indexes")) {
    schema.indexes.push_back({each.at("name").get<std::string>(), bytes_in(each, "field").value(),
                              each.at("global").get<bool>(), partitioning_in(each)});
  }
  for (const Json& each : list("spreads")) {
    schema.spreads.push_back({bytes_in(each, "key"), bytes_in(each, "from"), bytes_in(each, "to"),
                              each.at("buckets").get<uint32_t>()});
  }
  for (const Json& each : list("pins"))
    schema.pins.push_back({bytes_in(each, "key").value(), each.at("peers").get<std::vector<Address>>()});

  // The name becomes part of a path.
  if (const auto fault = Request{schema.options, schema.name}.fault()) throw std::invalid_argument(*fault);
  return {schema,
          record_file_name(number, schema.name),
          {json.at("records").get<uint64_t>(), json.at("bytes").get<uint64_t>(),
           std::stoull(json.at("checksum").get<std::string>(), nullptr, 16)}};
}

Manifest parse_manifest(const std::string& text, const Path& path) {
  Json json = Json::parse(text, [](int depth, Json::parse_event_t, Json&) {
    return depth <= kMaxManifestDepth ? true : throw std::invalid_argument("it nests too deeply");
  });
  if (!json.contains("gyre_backup")) fail(path, "is damaged, or is not the manifest of a Gyre backup");
  expect_format(path, json.at("gyre_backup").get<uint32_t>(), kFormat);
  const auto checksum = json.at("checksum").get<std::string>();
  json.erase("checksum");
  if (checksum != checksum_of(json)) throw std::invalid_argument("it fails its checksum");

  Manifest manifest{json.at("cluster").get<std::string>(),
                    parse_timestamp(json.at("began").get<std::string>()).value()};
  for (const Json& table : json.at("tables"))
    manifest.tables.push_back(table_in(table, manifest.tables.size() + 1));
  return manifest;
}

[[noreturn]] void fail_for_want_of_manifest(const Path& directory) {
  const auto has_records = [](const Path& path) { return path.extension() == kRecordsExtension; };
  fail(directory,
       fmt::format("is {}: it has no {}",
                   std::ranges::any_of(list_directory(directory), has_records) ? "an unfinished backup"
                                                                               : "not a backup",
                   kManifestName));
}

}  // namespace

std::string record_file_name(size_t number, std::string_view table) {
  return fmt::format("{}-{}{}", number, table, kRecordsExtension);
}

Fingerprint total_of(std::span<const SavedTable> tables) {
  Fingerprint total;
  for (const SavedTable& table : tables) {
    total.records += table.fingerprint.records;
    total.bytes += table.fingerprint.bytes;
  }
  return total;
}

std::string summary(const Manifest& manifest) {
  const Fingerprint total = total_of(manifest.tables);
  return fmt::format("{} of {} ({})", counted(total.records, "record", "records"),
                     counted(manifest.tables.size(), "table", "tables"), format_bytes(total.bytes));
}

std::string summary_json(const Manifest& manifest) {
  const Fingerprint total = total_of(manifest.tables);
  return json_line({{"cluster", manifest.cluster},
                    {"began", format_timestamp(manifest.began)},
                    {"tables", manifest.tables.size()},
                    {"records", total.records},
                    {"bytes", total.bytes}});
}

void write_manifest(const Path& directory, const Manifest& manifest) {
  Json json = {{"gyre_backup", kFormat},
               {"version", GYRE_VERSION},
               {"cluster", manifest.cluster},
               {"began", format_timestamp(manifest.began)},
               {"tables", Json::array()}};
  for (const SavedTable& table : manifest.tables) json["tables"].push_back(json_of(table));
  json["checksum"] = checksum_of(json);

  sync_directory(directory);  // Or a power cut could keep the manifest, and lose a file that it names.
  File file(directory / kManifestDraft, File::Mode::create);
  file.write(0, json.dump(2, ' ', /*ensure_ascii=*/true) + '\n');
  file.sync();
  file.rename(directory / kManifestName);
}

Manifest read_manifest(const Path& directory) {
  const Path path = directory / kManifestName;
  if (!path_exists(path)) fail_for_want_of_manifest(directory);
  const File file(path, File::Mode::read);
  if (file.size() > kMaxManifestBytes) fail_as_damaged(path, "is damaged: it is far too large");
  std::string text;
  file.read(0, file.size(), text);
  try {
    return parse_manifest(text, path);
  } catch (const StorageError&) {
    throw;
  } catch (const Json::parse_error& error) {
    fail_as_damaged(path, error.byte > text.size()
                              ? "is truncated"
                              : fmt::format("is damaged: it is not valid JSON, at byte {}", error.byte));
  } catch (const std::exception& error) {
    fail_as_damaged(path, "is damaged: " + printable(error.what()));
  }
}

}  // namespace gyre::cli::backup
