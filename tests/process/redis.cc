#include "tests/process/redis.h"

#include <algorithm>

#include "tests/process/socket.h"

namespace gyre::test {
namespace {

// Small enough for the sockets' buffers, since a batch is sent whole before any reply is read.
constexpr size_t kBatch = 500;

std::string bulk(const std::string& bytes) { return fmt::format("${}\r\n{}\r\n", bytes.size(), bytes); }

void converse(const Peer& peer, const Words& keys, const auto& command_for, const auto& reply_for) {
  const Socket socket = Socket::connect(peer.port());
  for (size_t first = 0; first < keys.size(); first += kBatch) {
    const size_t end = std::min(keys.size(), first + kBatch);
    std::string commands;
    for (size_t i = first; i < end; ++i) commands += redis_command(command_for(keys[i]));
    socket.send(commands);
    for (size_t i = first; i < end; ++i) {
      const std::string expected = reply_for(keys[i]);
      const std::string reply = socket.receive(expected.size());
      if (reply != expected) FAIL(peer.address(), " answered '", reply, "' for ", keys[i]);
    }
  }
}

}  // namespace

std::string redis_command(const Words& words) {
  std::string command = fmt::format("*{}\r\n", words.size());
  for (const std::string& word : words) command += bulk(word);
  return command;
}

Words numbered_keys(size_t count) {
  Words keys(count);
  for (size_t i = 0; i < count; ++i) keys[i] = fmt::format("key:{:04}", i);
  return keys;
}

std::string value_for(const std::string& key) { return "the value of " + key; }

void store_all(const Peer& through, const Words& keys) {
  converse(
      through, keys, [](const std::string& key) { return Words{"SET", key, value_for(key)}; },
      [](const std::string&) { return "+OK\r\n"; });
}

void check_all(const Peer& through, const Words& keys) {
  converse(
      through, keys, [](const std::string& key) { return Words{"GET", key}; },
      [](const std::string& key) { return bulk(value_for(key)); });
}

}  // namespace gyre::test
