#include "cli/formats/input.h"

#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>
#include <utility>

#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/text.h"
#include "present/spelling.h"

namespace gyre::cli {
namespace {

constexpr size_t kReadBytes = 64 * kKiB;
constexpr size_t kExcerptBytes = 60;
constexpr int kPauseMilliseconds = 20;

uint64_t occurrences(std::string_view text, std::string_view part) {
  uint64_t count = 0;
  for (size_t at = 0; (at = text.find(part, at)) != std::string_view::npos; ++at) ++count;
  return count;
}

}  // namespace

std::string excerpt(std::string_view text) {
  return fmt::format("'{}{}'", printable(text.substr(0, kExcerptBytes)),
                     text.size() > kExcerptBytes ? "..." : "");
}

void require_utf8(std::string_view text, uint64_t line) {
  if (is_utf8(text)) return;
  size_t good = 0;
  for (size_t end = 0;
       (end = text.find_first_of("\r\n", good)) != text.npos && is_utf8(text.substr(good, end - good));)
    good = end + 1;
  throw BadInput(line + count_line_ends(text.substr(0, good)),
                 "this is not UTF-8, and the file does not say what its encoding is. Save it as UTF-8, or "
                 "convert it, as with `iconv -f WINDOWS-1252 -t UTF-8`");
}

uint64_t count_line_ends(std::string_view text) {
  return occurrences(text, "\n") + occurrences(text, "\r") - occurrences(text, "\r\n");
}

Input::Input(Source source, std::optional<uint64_t> size) : source_(std::move(source)), size_(size) {}

Input Input::open(const std::string& path, const std::function<void()>& on_pause) {
  std::FILE* opened = path == "-" ? fdopen(dup(STDIN_FILENO), "rb") : std::fopen(path.c_str(), "rb");
  struct stat facts{};
  if (opened == nullptr || fstat(fileno(opened), &facts) != 0)
    throw std::invalid_argument(fmt::format("{}: {}", path, std::generic_category().message(errno)));
  const std::shared_ptr<std::FILE> file(opened, std::fclose);
  if (S_ISDIR(facts.st_mode)) throw std::invalid_argument(path + ": it is a directory");
  const auto source = [file, path, on_pause](char* buffer, size_t size) {
    if (pollfd ready{fileno(file.get()), POLLIN}; poll(&ready, 1, kPauseMilliseconds) == 0) on_pause();
    const ssize_t count = read(fileno(file.get()), buffer, size);
    if (count < 0) throw std::system_error(errno, std::generic_category(), path);
    return static_cast<size_t>(count);
  };
  return Input(source, S_ISREG(facts.st_mode) ? std::optional<uint64_t>(facts.st_size) : std::nullopt);
}

Input Input::of(std::string_view bytes) {
  Input input(nullptr, bytes.size());
  input.buffer_ = bytes;
  return input;
}

void Input::skip(size_t bytes) {
  if (bytes == 0) return;
  const std::string_view passed = ahead().substr(0, bytes);
  line_ += count_line_ends(passed) - (after_return_ && passed.starts_with('\n') ? 1 : 0);
  after_return_ = passed.ends_with('\r');
  begin_ += bytes;
  offset_ += bytes;
}

void Input::fill(size_t bytes) {
  if (!source_) return;
  buffer_.erase(0, std::exchange(begin_, 0));
  while (source_ && buffer_.size() < bytes) {
    const size_t held = buffer_.size();
    buffer_.resize(held + kReadBytes);
    buffer_.resize(held + source_(&buffer_[held], kReadBytes));
    if (buffer_.size() == held) source_ = nullptr;
  }
}

}  // namespace gyre::cli
