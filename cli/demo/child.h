#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <sys/types.h>

namespace gyre::cli {

struct Launch {
  std::vector<std::string> words;        // The program's path, and its arguments.
  std::vector<std::string> environment;  // All of it, as NAME=VALUE.
  std::filesystem::path directory = ".";
  std::filesystem::path input = "/dev/null";
  std::filesystem::path output = "/dev/null";
  std::filesystem::path errors = "/dev/null";
};

// A process that outlives neither this object nor the thread that made it, even if that is killed.
// Signals from the keyboard do not reach it.
class Child {
 public:
  explicit Child(Launch launch);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() { kill(); }

  pid_t pid() const { return pid_; }
  // Nothing while it runs. As in a shell, a signal gives 128 and its number.
  std::optional<int> exit_code();
  void signal(int number);
  // SIGKILL. Returns once it is gone.
  void kill();

 private:
  void reap(int options);

  pid_t pid_;
  std::optional<int> exit_code_;
};

std::string read_file(const std::filesystem::path& path);

}  // namespace gyre::cli
