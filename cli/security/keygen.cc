#include "security/keygen.h"

#include <array>

#include <kj/common.h>

#include "cli/output.h"
#include "cli/security/commands.h"
#include "cli/values.h"
#include "security/secrets.h"

namespace gyre::cli {
namespace {

Keys make_keys(const KeygenOptions& options) {
  if (options.from.empty()) return blaming("--hosts", [&] { return generate_keys(options.hosts); });
  std::string text;
  for (const std::string& file : options.from) text += read_small_file(file) + '\n';
  return blaming("--from", [&] { return adopt_keys(text); });
}

}  // namespace

void run_keygen(const KeygenOptions& options) {
  const Keys keys = make_keys(options);
  const std::string& file = options.file;
  const auto outputs = std::to_array<std::pair<std::string, std::string_view>>(
      {{file, keys.credentials}, {file + ".ca", keys.authority}, {file + ".token", keys.token}});
  std::vector<std::string> unfinished;
  KJ_DEFER(for (std::error_code ignored; const auto& path : unfinished)
               std::filesystem::remove(path, ignored));
  for (const auto& [path, bytes] : outputs) {
    create_private_file(path, bytes);
    unfinished.push_back(path);
  }
  unfinished.clear();
  print(
      legible(fmt::format("Wrote three files, which only you can read:\n"
                          "  {0}        the credentials, for each peer and nobody else\n"
                          "  {0}.ca     the authority, for each client\n"
                          "  {0}.token  the first admin token\n"
                          "Use them so:\n"
                          "  gyre node --credentials {0}\n"
                          "  gyre status --ca {0}.ca --token-file {0}.token\n",
                          file)));
}

}  // namespace gyre::cli
