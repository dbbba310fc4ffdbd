// The same seeded commands go to Gyre and to a real Redis, and must get the same replies.
#include <algorithm>

#include <fmt/format.h>

#include "base/random.h"
#include "base/text.h"
#include "cli/output.h"
#include "tests/redis/line.h"

namespace gyre::test {
namespace {

// A word in lower case stands for a choice.
const std::vector<Words> kKeyCommands{
    {"GET", "key"},
    {"SET", "key", "value"},
    {"SET", "key", "value", "option"},
    {"SET", "key", "value", "option", "option"},
    {"SET", "key", "value", "option", "option", "option"},
    {"SETNX", "key", "value"},
    {"SETEX", "key", "ex", "value"},
    {"PSETEX", "key", "px", "value"},
    {"GETDEL", "key"},
    {"GETSET", "key", "value"},
    {"GETEX", "key"},
    {"GETEX", "key", "renewal"},
    {"GETEX", "key", "renewal", "renewal"},
    {"MGET", "key", "key", "key"},
    {"MSET", "key", "value", "key", "value"},
    {"DEL", "key", "key"},
    {"UNLINK", "key"},
    {"EXISTS", "key", "key", "key"},
    {"STRLEN", "key"},
    {"APPEND", "key", "value"},
    {"TYPE", "key"},
    {"INCR", "key"},
    {"DECR", "key"},
    {"INCRBY", "key", "value"},
    {"DECRBY", "key", "value"},
    {"INCRBYFLOAT", "key", "value"},
    {"EXPIRE", "key", "ex"},
    {"EXPIRE", "key", "ex", "guard"},
    {"PEXPIRE", "key", "px", "guard", "guard"},
    {"EXPIREAT", "key", "exat", "guard"},
    {"PEXPIREAT", "key", "pxat", "guard"},
    {"PERSIST", "key"},
    {"TTL", "key"},
    {"PTTL", "key"},
    {"EXPIRETIME", "key"},
    {"PEXPIRETIME", "key"},
    {"PING"},
    {"ECHO", "value"},
};
const std::vector<Words> kOtherCommands{
    {"KEYS", "pattern"},
    {"KEYS", "pattern"},
    {"KEYS", "pattern"},
    {"EXEC"},
    {"DISCARD"},
    {"UNWATCH"},
    {"SELECT", "0"},
    {"CLIENT", "SETNAME", "value"},
    {"CLIENT", "GETNAME"},
    {"MSET", "key", "value", "key"},
    {"SCAN", "0", "COUNT", "0"},
    {"SCAN", "x"},
};

const Words kKeys{"a", "b", "ab", "a*", "[a]", "a\\b", "-", std::string("\0\r\n", 3)};
const Words kValues{"0",
                    "1",
                    "-7",
                    "42",
                    "9223372036854775807",
                    "-9223372036854775808",
                    "007",
                    "+1",
                    "-0",
                    " 1",
                    "9223372036854775808",
                    "",
                    "0.1",
                    "-2.5",
                    "1e3",
                    "inf",
                    "1e5000",
                    "1e-20",
                    "nan",
                    "0x10",
                    "text",
                    "1 ",
                    std::string("1\0\xff", 3)};

class Commands {
 public:
  explicit Commands(uint64_t seed) : random_(seed) {}

  std::vector<Words> next() {
    key_.clear();
    if (random_.chance(0.1)) return {fill(random_.pick(kOtherCommands))};
    if (random_.chance(0.9)) return {fill(random_.pick(kKeyCommands))};
    key_ = random_.pick(kKeys);
    std::vector<Words> commands{{"MULTI"}};
    for (uint64_t left = random_.below(6); left > 0; --left)
      commands.push_back(random_.chance(0.03) ? Words{"MULTI"} : fill(random_.pick(kKeyCommands)));
    commands.push_back({random_.chance(0.9) ? "EXEC" : "DISCARD"});
    return commands;
  }

  std::string pattern() {
    std::string pattern;
    for (uint64_t left = 1 + random_.below(5); left > 0; --left)
      pattern += one_of({"a", "b", "*", "*", "?", "[", "]", "^", "-", "\\"});
    return pattern;
  }

 private:
  std::string one_of(const Words& words) { return random_.pick(words); }

  Words fill(const Words& shape) {
    Words words;
    for (const std::string& part : shape) add(part, words);
    // Now and then a word is missing. Redis checks an MSET's pairs only when it runs, and Gyre when it is
    // queued.
    if (random_.chance(0.02) && words.size() > 1 && words[0] != "MSET") words.pop_back();
    return words;
  }

  void add(const std::string& part, Words& words) {
    if (part == "key") return words.push_back(key_.empty() ? one_of(kKeys) : key_);
    if (part == "value") return words.push_back(one_of(kValues));
    if (part == "pattern") return words.push_back(pattern());
    if (part == "guard") return words.push_back(one_of({"NX", "xx", "GT", "lt", "GT", "LT", "no"}));
    if (part == "option" || part == "renewal") {
      if (random_.chance(0.6))
        return words.push_back(one_of({"NX", "XX", "get", "GET", "KeepTTL", "PERSIST"}));
      words.push_back(one_of({"ex", "px", "exat", "pxat"}));
      // Redis checks a GETEX's time only if the key exists, and Gyre always.
      return words.push_back(time_in(words.back(), part == "option"));
    }
    words.push_back(part.starts_with("ex") || part.starts_with("px") ? time_in(part, true) : part);
  }

  // No expiry is near enough to the present, or to another, for a reply to depend on the two servers' speed.
  std::string time_in(const std::string& unit, bool may_be_wrong) {
    constexpr int64_t kDay = 86400;
    constexpr int64_t kYear2300 = 10413792000;
    if (may_be_wrong && random_.chance(0.15)) return one_of({"0", "-1", "x", "1.5", "-9223372036854775808"});
    const bool absolute = unit.ends_with("at");
    if (absolute && random_.chance(0.2)) return "1";
    days_ = (days_ + 7919) % 30011;
    const int64_t seconds =
        absolute ? kYear2300 + static_cast<int64_t>(random_.below(3)) * kDay : (1 + days_) * kDay;
    return std::to_string(unit.starts_with("px") ? seconds * 1000 : seconds);
  }

  Random random_;
  std::string key_;  // Of the transaction being made.
  int64_t days_ = 0;
};

// The two do not run at the same moment, so the times that they tell may be up to an hour apart.
int64_t slack_for(const Words& command) {
  if (command[0] == "TTL" || command[0] == "EXPIRETIME") return 3600;
  return command[0] == "PTTL" || command[0] == "PEXPIRETIME" ? 3600'000 : 0;
}

bool agrees(const std::string& ours, const std::string& theirs, int64_t slack) {
  if (theirs[0] == '-') return ours.starts_with(theirs);  // Gyre may go on to say why.
  if (ours == theirs || slack == 0 || ours[0] != ':' || theirs[0] != ':') return ours == theirs;
  const int64_t our_time = std::stoll(ours.substr(1));
  const int64_t their_time = std::stoll(theirs.substr(1));
  return std::min(our_time, their_time) > 3600 && std::abs(our_time - their_time) <= slack;
}

std::string shown(const Words& words) { return printable(fmt::format("{}", fmt::join(words, " | "))); }

void compare(const Line& gyre, const Line& redis, const std::vector<Words>& commands) {
  std::vector<Words> ours = gyre.pipeline(commands);
  std::vector<Words> theirs = redis.pipeline(commands);
  std::string story;
  int64_t slack = 0;
  for (size_t index = 0; index < commands.size(); ++index) {
    const Words& command = commands[index];
    slack = std::max(slack, slack_for(command));
    if (command[0] == "KEYS") {
      std::ranges::sort(ours[index]);
      std::ranges::sort(theirs[index]);
    }
    story += fmt::format("\n{}  ->  {}", shown(command), shown(theirs[index]));
    if (!std::ranges::equal(ours[index], theirs[index],
                            [&](const auto& our, const auto& their) { return agrees(our, their, slack); }))
      FAIL("Redis said:", story, "\nTo the last, Gyre said: ", shown(ours[index]));
    if (theirs[index][0] != "+QUEUED" && command[0] != "MULTI") slack = 0;  // EXEC tells the queued times.
  }
}

TEST_CASE("random commands get the replies that Redis gives, through any peer and in both protocols") {
  Cluster cluster(4);
  const cli::Port port = cli::Port::reserve().value();
  // One program is both, and chooses by its name.
  std::filesystem::create_symlink("/usr/bin/redis-check-rdb", cluster.path() / "redis-server");
  const Job server{launch_in(cluster, {cluster.path() / "redis-server", "--bind", "127.0.0.1", "--port",
                                       std::to_string(port.number()), "--save", ""})};
  eventually("Redis listens", [&] { return mentions(server.out(), "Ready to accept connections"); });

  const std::string wanted = cli::variable("GYRE_REDIS_SEEDS");
  for (uint64_t seed = 1; seed <= (wanted.empty() ? 8 : std::stoul(wanted)); ++seed) {
    CAPTURE(seed);
    const Line gyre(cluster[seed / 2 % 4].port());
    const Line redis(port.number());
    for (const Line* line : {&gyre, &redis})
      REQUIRE(line->call({"HELLO", seed % 2 == 0 ? "2" : "3"})[0][0] != '-');
    Commands source(seed);
    for (int round = 0; round < 10; ++round) {
      std::vector<Words> commands;
      while (commands.size() < 100) std::ranges::move(source.next(), std::back_inserter(commands));
      compare(gyre, redis, commands);
      for (const Words& options :
           {Words{"COUNT", "3"}, {"MATCH", source.pattern()}, {"TYPE", "string"}, {"TYPE", "list"}})
        REQUIRE(shown(gyre.scan(options)) == shown(redis.scan(options)));
      compare(gyre, redis, {{"DBSIZE"}});  // Redis counts an expired key until something has looked at it.
    }
  }
}

}  // namespace
}  // namespace gyre::test
