#include <csignal>

#include "cli/commands.h"
#include "cli/failure.h"
#include "cli/output.h"

namespace {

int fail(gyre::Outcome outcome, const std::exception& error) {
  gyre::cli::remark(std::string("gyre: ") + error.what());
  return static_cast<int>(outcome);
}

}  // namespace

int main(int argc, char** argv) {
  using namespace gyre;
  // A closed pipe becomes an exception, so that the terminal and the demo's files are put right.
  std::signal(SIGPIPE, SIG_IGN);
  try {
    cli::run_command_line(argc, argv);
    return 0;
  } catch (const cli::ClosedPipe&) {
    return 0;
  } catch (const cli::Failure& error) {
    return fail(error.outcome, error);
  } catch (const std::invalid_argument& error) {
    return fail(Outcome::bad_request, error);
  } catch (const std::exception& error) {
    return fail(Outcome::failed, error);
  }
}
