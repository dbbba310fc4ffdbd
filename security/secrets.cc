#include "security/secrets.h"

#include <cerrno>
#include <cstdio>
#include <memory>
#include <stdexcept>
#include <system_error>

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/text.h"
#include "security/token.h"

namespace gyre {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxSmallFileBytes = 2 * kMiB;  // A system's whole bundle of authorities is a tenth of this.

struct CloseFile {
  void operator()(FILE* file) const { std::fclose(file); }
};
using OpenFile = std::unique_ptr<FILE, CloseFile>;

[[noreturn]] void refuse_file(const fs::path& path, std::string_view why) {
  // The usual mistake with a name like this is to give the token in place of its file.
  const std::string name =
      is_token(path.string()) ? "a token was given, where its file belongs" : path.string();
  throw std::invalid_argument(fmt::format("{}: {}", printable(name), why));
}

std::string system_cause() { return std::generic_category().message(errno); }

}  // namespace

std::string read_small_file(const fs::path& path) {
  const OpenFile file(std::fopen(path.c_str(), "rbe"));
  if (!file) refuse_file(path, system_cause());
  std::string bytes;
  for (size_t filled = 0; filled == bytes.size();) {
    if (filled > kMaxSmallFileBytes) refuse_file(path, "it is far too large");
    bytes.resize(filled + 16 * kKiB);
    filled += std::fread(bytes.data() + filled, 1, bytes.size() - filled, file.get());
    if (std::ferror(file.get()) != 0) refuse_file(path, system_cause());
    if (std::feof(file.get()) != 0) {
      bytes.resize(filled);
      break;
    }
  }
  if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff"))
    refuse_file(path, "it is in UTF-16. Save it as UTF-8");
  return bytes.starts_with("\xef\xbb\xbf") ? bytes.substr(3) : bytes;
}

std::string read_private_file(const fs::path& path) {
  std::string bytes = read_small_file(path);
  if ((fs::status(path).permissions() & (fs::perms::others_all | fs::perms::group_write)) != fs::perms::none)
    refuse_file(path, "other users have access to it, and it holds a private key. Run `chmod 600` on it");
  return bytes;
}

std::string read_token(const fs::path& path) {
  constexpr std::string_view kBlanks = " \t\r\n";
  std::string text = read_small_file(path);
  text.erase(text.find_last_not_of(kBlanks) + 1);
  text.erase(0, text.find_first_not_of(kBlanks));
  if (!is_token(text))
    refuse_file(path, "it does not hold a token, as `gyre keygen` and `gyre token create` make them");
  return text;
}

void create_private_file(const fs::path& path, std::string_view bytes) {
  const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (descriptor < 0)
    refuse_file(path, errno == EEXIST ? "it exists, and is never overwritten" : system_cause());
  const OpenFile file(fdopen(descriptor, "wb"));
  if (file && std::fwrite(bytes.data(), 1, bytes.size(), file.get()) == bytes.size() &&
      std::fflush(file.get()) == 0 && fsync(descriptor) == 0)
    return;
  const std::string cause = system_cause();
  unlink(path.c_str());
  refuse_file(path, cause);
}

}  // namespace gyre
