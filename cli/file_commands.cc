#include <algorithm>
#include <utility>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/core.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/failure.h"
#include "cli/formats/sheet.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "present/entry_json.h"
#include "present/overview.h"

namespace gyre::cli {
namespace {

// Longer than for one write, since each waits behind a thousand others.
constexpr Duration kImportTimeout = 30s;

// Stores a file's records with many writes in flight, and accounts for each of them.
class Import {
 public:
  Import(const CommonOptions& options, const std::string& path)
      : options_(options),
        name_(path == "-" ? "standard input" : path),
        client_(options.addresses(), Routing::ring, options.security),
        input_(Input::open(path, [this] { client_.wait(); })) {}

  // Returns the number of records.
  uint64_t run(const Table& table, const Reading& how) {
    const RecordSink sink{[this](uint64_t line, std::span<Request> puts) { store(line, puts); },
                          [this](const std::string& note) {
                            meter_.clear();
                            remark(note);
                          }};
    try {
      read_records(input_, table, how, sink);
    } catch (const BadInput& bad) {
      give_up(Outcome::bad_request, fmt::format("{}, line {}: {}", name_, bad.line, bad.what()));
    } catch (const Failure&) {
      throw;
    } catch (const std::runtime_error& error) {
      give_up(Outcome::failed, error.what());
    }
    require_stored();
    meter_.clear();
    return records_;
  }

 private:
  void store(uint64_t line, std::span<Request> puts) {
    if (failed_ > 0) require_stored();
    ++records_;
    for (Request& put : puts) {
      put.consistency = options_.consistency;
      put.timeout = options_.timeout.value_or(kImportTimeout);
      ++writes_;
      client_.submit(std::move(put), [this, line](Reply&& reply) { note_reply(line, std::move(reply)); });
    }
    const uint64_t size = input_.size().value_or(0);
    meter_.count(records_,
                 size > 0 ? std::optional(static_cast<double>(input_.offset()) / static_cast<double>(size))
                          : std::nullopt);
  }

  void note_reply(uint64_t line, Reply&& reply) {
    if (reply.outcome == Outcome::done) return;
    unknown_ += reply.outcome == Outcome::unknown ? 1 : 0;
    if (failed_++ > 0 && line > failed_line_) return;
    failed_line_ = line;
    failure_ = std::move(reply);
  }

  void require_stored() {
    client_.wait();
    if (failed_ == 0) return;
    throw Failure(
        unknown_ > 0 ? Outcome::unknown : failure_.outcome,
        fmt::format("{}, line {}: {}\nEvery record before that line was stored. In all, {} done, {} "
                    "failed and {} may yet take effect. Import the file again to finish.",
                    name_, failed_line_, failure_.error,
                    counted(writes_ - failed_, "write was", "writes were"), format_count(failed_ - unknown_),
                    format_count(unknown_)));
  }

  [[noreturn]] void give_up(Outcome outcome, const std::string& cause) {
    require_stored();
    const std::string stored =
        records_ == 0 ? "Nothing was stored"
                      : fmt::format("The {} stored, and nothing from there on",
                                    counted(records_, "record before that was", "records before that were"));
    throw Failure(outcome, fmt::format("{}. {}.", cause, stored));
  }

  const CommonOptions& options_;
  std::string name_;
  Client client_;
  Input input_;
  Meter meter_;

  uint64_t records_ = 0;
  uint64_t writes_ = 0;  // One for each sibling.
  uint64_t failed_ = 0;
  uint64_t unknown_ = 0;      // Among the failed.
  uint64_t failed_line_ = 0;  // The first.
  Reply failure_;
};

}  // namespace

void run_import(const CommonOptions& options, const Reading& how) {
  Import import(options, how.path);
  const Table table = find_table(Session(options).inspect(), options.table);
  const uint64_t records = import.run(table, how);
  print(options.json ? fmt::format("{{\"table\":\"{}\",\"imported\":{}}}\n", table.name, records)
                     : fmt::format("Imported {} into the table '{}'.\n",
                                   counted(records, "record", "records"), table.name));
}

void run_export(const CommonOptions& options, Format format) {
  std::optional<Sheet> sheet;
  if (format == Format::csv) sheet.emplace();
  const bool to_terminal = output_is_terminal();
  {
    Meter meter;
    uint64_t records = 0;
    Session(options).scan({}, [&](const Page& page, std::span<const Hop>) {
      std::string lines;
      for (const Entry& entry : page.entries)
        sheet ? sheet->add(entry) : append_entry_json(lines, entry.key, entry);
      print(lines);
      if (sheet || !to_terminal) meter.count(records += page.entries.size(), std::nullopt);
    });
  }
  if (!sheet) return;
  sheet->write([&](std::string_view rows) {
    to_terminal ? print(legible(boost::replace_all_copy(std::string(rows), "\r\n", "\n"))) : print(rows);
  });
}

}  // namespace gyre::cli
