// The whole screen and the keyboard, borrowed from the shell.
#pragma once

#include <string>
#include <vector>

#include "base/time.h"
#include "cli/view/canvas.h"

namespace gyre::cli {

// Keys other than these are their own characters.
inline constexpr char kUp = '\x10';
inline constexpr char kDown = '\x0e';

// Only one may exist. It gives the terminal back as it was: when it is destroyed, during Ctrl-Z, and if
// the program crashes.
class Terminal {
 public:
  Terminal();
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;
  ~Terminal();

  // Whether there is one that can show the view.
  static bool available();
  static Size size();
  bool colour() const { return colour_; }

  // Overwrites only the lines that changed, in one write, so that nothing flickers.
  void show(const Canvas& canvas);
  // Returns early if a key is pressed or a signal arrives.
  std::string read_keys(Duration wait);

 private:
  bool colour_;
  Size shown_size_;
  std::vector<std::string> shown_;
};

// From now on, the signals that ask a program to end only make `interrupted` true.
void catch_interrupts();
bool interrupted();

}  // namespace gyre::cli
