#include "wire/coding.h"

namespace gyre::coding {

void put(schema::Update::Builder to, const Update& update) {
  to.setKey(blob(update.key));
  put_each(to.initSteps(count(update.steps)), update.steps, [](auto each, const Step& step) {
    each.setVerb(raw(step.verb));
    each.setOperand(blob(step.operand));
    each.setGuards(step.guards);
    each.setFetch(step.fetch);
    each.setTtl(micros(step.ttl));
    each.setExpires(micros(step.expires));
    each.setKeepExpiry(step.keep_expiry);
  });
}

Update take(schema::Update::Reader from) {
  return {text(from.getKey()), take_each(from.getSteps(), [](auto each) {
            return Step{up_to(Step::Verb::expire, each.getVerb()),
                        text(each.getOperand()),
                        each.getGuards(),
                        each.getFetch(),
                        duration(each.getTtl()),
                        wall_time(each.getExpires()),
                        each.getKeepExpiry()};
          })};
}

void put(schema::Updated::Builder to, const Updated& updated) {
  put_each(to.initResults(count(updated.results)), updated.results, [](auto each, const StepResult& result) {
    each.setVerdict(raw(result.verdict));
    each.setExisted(result.existed);
    each.setValue(blob(result.value));
    each.setExpires(micros_of(result.expires));
    each.setBytes(result.bytes);
    each.setSum(blob(result.sum));
  });
  to.setNow(micros_of(updated.now));
}

Updated take(schema::Updated::Reader from) {
  const auto take_result = [](auto each) {
    return StepResult{up_to(Verdict::too_large, each.getVerdict()),
                      each.getExisted(),
                      text(each.getValue()),
                      wall_time_of(each.getExpires()),
                      each.getBytes(),
                      text(each.getSum())};
  };
  return {take_each(from.getResults(), take_result), wall_time_of(from.getNow())};
}

void put(schema::Effect::Builder to, const Effect& effect) {
  to.setVerdict(raw(effect.verdict));
  put(to.initVersion(), effect.version);
  to.setSum(effect.sum);
  if (!effect.updated.results.empty()) put(to.initUpdated(), effect.updated);
}

Effect take(schema::Effect::Reader from) {
  return {up_to(Verdict::too_large, from.getVerdict()), take(from.getVersion()), from.getSum(),
          take(from.getUpdated())};
}

}  // namespace gyre::coding
