#include "tests/redis/line.h"

#include <algorithm>

#include "tests/process/redis.h"

namespace gyre::test {

std::vector<Words> Line::pipeline(const std::vector<Words>& commands) const {
  std::string bytes;
  for (const Words& command : commands) bytes += redis_command(command);
  socket_.send(bytes);
  std::vector<Words> replies(commands.size());
  for (Words& reply : replies) read_reply(reply);
  return replies;
}

void Line::read_reply(Words& parts) const {
  std::string line;
  while (!line.ends_with("\r\n")) {
    const std::string byte = socket_.receive(1);
    if (byte.empty()) FAIL("the connection closed after: ", line);
    line += byte;
  }
  line.resize(line.size() - 2);
  if (line == "$-1") {
    parts.emplace_back("nil");
  } else if (line[0] == '$' || line[0] == '=') {
    parts.push_back(line[0] + socket_.receive(std::stoul(line.substr(1))));
    REQUIRE(socket_.receive(2) == "\r\n");
  } else {
    parts.push_back(line);
    if (!mentions("*~%", line.substr(0, 1))) return;
    for (int left = std::stoi(line.substr(1)) * (line[0] == '%' ? 2 : 1); left > 0; --left) read_reply(parts);
  }
}

Words Line::scan(const Words& options, const std::function<void()>& between) const {
  Words keys;
  Words command{"SCAN", "0"};
  command.insert(command.end(), options.begin(), options.end());
  do {
    const Words reply = call(command);
    REQUIRE(reply[0] == "*2");
    command[1] = reply[1].substr(1);
    for (size_t index = 3; index < reply.size(); ++index) keys.push_back(reply[index].substr(1));
    between();
  } while (command[1] != "0");
  std::ranges::sort(keys);
  return keys;
}

cli::Launch launch_in(const Sandbox& sandbox, Words words) {
  const std::string stem = sandbox.path() / std::filesystem::path(words[0]).filename();
  return {.words = std::move(words),
          .directory = sandbox.path(),
          .output = stem + ".out",
          .errors = stem + ".err"};
}

}  // namespace gyre::test
