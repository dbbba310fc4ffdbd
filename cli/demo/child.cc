#include "cli/demo/child.h"

#include <cerrno>
#include <csignal>
#include <fstream>
#include <sstream>
#include <system_error>

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace gyre::cli {
namespace {

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  for (size_t i = 0; i < strings.size(); ++i) pointers[i] = strings[i].data();
  return pointers;
}

bool redirect(int descriptor, const std::filesystem::path& path, int flags) {
  return dup2(open(path.c_str(), flags | O_CLOEXEC, 0600), descriptor) >= 0;
}

}  // namespace

Child::Child(Launch launch) {
  const std::vector<char*> words = pointers_to(launch.words);
  const std::vector<char*> environment = pointers_to(launch.environment);
  const pid_t parent = getpid();
  pid_ = fork();
  if (pid_ < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process");
  if (pid_ > 0) return;

  // Other threads may have held locks at the fork, so only system calls are safe from here on.
  constexpr int kWrite = O_WRONLY | O_CREAT | O_TRUNC;
  if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent && setsid() >= 0 &&
      redirect(STDIN_FILENO, launch.input, O_RDONLY) && redirect(STDOUT_FILENO, launch.output, kWrite) &&
      redirect(STDERR_FILENO, launch.errors, kWrite) && chdir(launch.directory.c_str()) == 0) {
    close_range(STDERR_FILENO + 1, ~0U, 0);
    execve(words[0], words.data(), environment.data());
  }
  _exit(127);
}

std::optional<int> Child::exit_code() {
  reap(WNOHANG);
  return exit_code_;
}

void Child::signal(int number) {
  // Until it is reaped, no other process can have its id.
  if (!exit_code()) ::kill(pid_, number);
}

void Child::kill() {
  signal(SIGKILL);
  reap(0);
}

void Child::reap(int options) {
  int status = 0;
  if (exit_code_ || waitpid(pid_, &status, options) != pid_) return;
  exit_code_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

std::string read_file(const std::filesystem::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

}  // namespace gyre::cli
