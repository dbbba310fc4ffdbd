#include "storage/record_table.h"

#include <map>

#include <doctest/doctest.h>

#include "base/random.h"
#include "ring/key.h"

namespace gyre {
namespace {

TEST_CASE("a table of records agrees with std::map as it grows and shrinks, though hashes collide") {
  Random random(1);
  const auto sought = [](std::string_view bytes) {
    RecordTable::Key key(bytes);
    key.hash = ~(token_at(bytes) % 300);  // They crowd at the table's end, and so go round it.
    return key;
  };
  RecordTable table;
  std::map<std::string, Record> model;
  for (uint64_t step = 0; step < 12'000; ++step) {
    const std::string key = stored_key(TableId::standard, std::to_string(random.below(400)));
    const Record fresh(key, RecordKind::value, {.time = step});
    if (random.chance(step / 3000 % 2 == 0 ? 0.8 : 0.02)) {
      table.put(sought(key), model[key] = fresh);
    } else if (random.chance(0.1)) {
      table.erase(sought(key), fresh);
    } else if (const auto held = model.extract(key)) {
      table.erase(sought(key), held.mapped());
    }
    const std::string probe = stored_key(TableId::standard, std::to_string(random.below(400)));
    const Record* found = table.find(sought(probe));
    REQUIRE((found != nullptr ? found->is_copy_of(model.at(probe)) : !model.contains(probe)));
  }
}

}  // namespace
}  // namespace gyre
