// Standard output carries results. Standard error carries everything else.
#pragma once

#include <exception>
#include <string>
#include <string_view>

namespace gyre::cli {

// The reader of standard output has had enough, which is no error.
struct ClosedPipe : std::exception {};

// Writes these exact bytes at once. Throws ClosedPipe or std::system_error.
void print(std::string_view bytes);
// Writes one legible line to standard error.
void remark(std::string_view line);

bool output_is_terminal();

// Like `printable`, for text that is to be read: newlines, tabs, quotes and backslashes stay.
std::string legible(std::string_view bytes);

// The same, with newlines as \n.
std::string one_line(std::string_view bytes);

// The value of an environment variable, which is empty if it is not set.
std::string variable(const std::string& name);

}  // namespace gyre::cli
