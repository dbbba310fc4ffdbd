// fuzz_test SEEDS [NAME [MUTANTS]]
//
// Gives each target its seeds, and then mutants of them, which are the same in every run. It needs no
// libFuzzer, and is guided by nothing, so it is a quick net for regressions and no stand-in for `run`.

#include "tests/fuzz/replay.h"

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <span>
#include <string>

#include <fmt/core.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/random.h"

namespace gyre::fuzz {
namespace {

constexpr size_t kMutants = 20'000;
constexpr size_t kMaxMutantBytes = 64 * kKiB;

std::string_view input_in_hand;

void show_input(int) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  const auto say = [](std::string_view text) { return write(STDERR_FILENO, text.data(), text.size()); };
  say("The input, for `xxd -r -p`: ");
  for (const unsigned char byte : input_in_hand) {
    say(kDigits.substr(byte >> 4, 1));
    say(kDigits.substr(byte & 0xf, 1));
  }
  say("\n");
}

std::vector<std::string> read_seeds(const std::filesystem::path& directory) {
  std::vector<std::string> seeds;
  for (const auto& entry : std::filesystem::directory_iterator(directory)) {
    std::ifstream file(entry.path(), std::ios::binary);
    seeds.emplace_back(std::istreambuf_iterator<char>(file), std::istreambuf_iterator<char>());
  }
  std::ranges::sort(seeds);
  return seeds;
}

// Half of the changes keep the length, since a binary format rarely survives one that does not.
void mutate(std::string& input, const std::vector<std::string>& seeds, Random& random) {
  constexpr std::string_view kTelling{"\0\1\x7f\x80\xff\r\n \"\\,-.09:[]{}", 20};
  const std::string& other = random.pick(seeds);
  const std::string piece = other.substr(random.below(other.size() + 1), 1 + random.below(24));
  if (input.empty()) input.push_back(' ');
  const size_t at = random.below(input.size());
  switch (random.below(8)) {
    case 0:
      input[at] = static_cast<char>(random.next());
      break;
    case 1:
      input[at] = static_cast<char>(input[at] ^ 1 << random.below(8));
      break;
    case 2:
      input[at] = random.pick(kTelling);
      break;
    case 3:
      piece.copy(&input[at], input.size() - at);
      break;
    case 4:
      input.insert(at, piece);
      break;
    case 5:
      input.insert(at, 1 + random.below(random.chance(0.1) ? 300 : 2), random.pick(kTelling));
      break;
    case 6:
      input.erase(at, 1 + random.below(8));
      break;
    default:
      input.resize(at);
  }
  input.resize(std::min(input.size(), kMaxMutantBytes));
}

bool is_kept(const Target& target, const std::string& input) {
  input_in_hand = input;
  // With no room behind it, so that a sanitizer sees a read past its end.
  const std::vector<uint8_t> exact(input.begin(), input.end());
  const bool kept = target.run(exact.data(), exact.size()) == 0;
  input_in_hand = {};
  return kept;
}

bool replay(const Target& target, const std::filesystem::path& root, size_t mutants) {
  fmt::print(stderr, "{}: ", target.name);
  const std::vector<std::string> seeds = read_seeds(root / target.name);
  const auto good = std::ranges::count_if(seeds, [&](const auto& seed) { return is_kept(target, seed); });
  if (2 * good <= std::ssize(seeds)) {
    fmt::print(stderr, "only {} of its {} seeds are still well formed. Replace them\n", good, seeds.size());
    return false;
  }
  Random random(1);
  for (size_t count = 0; count < mutants; ++count) {
    std::string input = random.pick(seeds);
    for (uint64_t changes = 1 + random.below(3); changes > 0; --changes) mutate(input, seeds, random);
    is_kept(target, input);
  }
  fmt::print(stderr, "{} seeds and {} mutants\n", seeds.size(), mutants);
  return true;
}

int replay_all(std::span<char*> words) {
  std::signal(SIGABRT, show_input);
  size_t passed = 0;
  for (const Target& target : targets()) {
    if (words.size() < 2 || (words.size() > 2 && target.name != words[2])) continue;
    if (!replay(target, words[1], words.size() > 3 ? std::stoul(words[3]) : kMutants)) return 1;
    ++passed;
  }
  if (passed == 0) fmt::print(stderr, "usage: fuzz_test SEEDS [NAME [MUTANTS]]\n");
  return passed > 0 ? 0 : 2;
}

}  // namespace
}  // namespace gyre::fuzz

int main(int count, char** words) { return gyre::fuzz::replay_all({words, static_cast<size_t>(count)}); }
