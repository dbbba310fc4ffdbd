#include "wire/coding.h"

namespace gyre::coding {
namespace {

void put_measure(schema::Totals::Measure::Builder to, const Measure& measure) {
  to.setRecords(measure.records);
  to.setNumbers(measure.numbers);
  to.setBillionthsHigh(absl::Int128High64(measure.sum.billionths));
  to.setBillionthsLow(absl::Int128Low64(measure.sum.billionths));
  to.setRest(measure.sum.rest);
  to.setLeast(blob(measure.least));
  to.setGreatest(blob(measure.greatest));
}

Measure take_measure(schema::Totals::Measure::Reader from) {
  // Two such sums can be added without overflow.
  require(from.getBillionthsHigh() >= INT64_MIN / 2 && from.getBillionthsHigh() <= INT64_MAX / 2);
  return {from.getRecords(),
          from.getNumbers(),
          {absl::MakeInt128(from.getBillionthsHigh(), from.getBillionthsLow()), from.getRest()},
          term(from.getLeast()),
          term(from.getGreatest())};
}

}  // namespace

void put(schema::Selection::Builder to, const Selection& selection) {
  if (selection.key) to.setKey(blob(*selection.key));
  if (selection.from) to.setFrom(blob(*selection.from));
  if (selection.to) to.setTo(blob(*selection.to));
  to.setPrefix(blob(selection.prefix));
  put_each(to.initWhere(count(selection.where)), selection.where, [](auto each, const Where& where) {
    each.setField(blob(where.field));
    each.setTest(raw(where.test));
    each.setValue(blob(where.value));
    each.setOnlyText(where.only_text);
  });
}

Selection take(schema::Selection::Reader from) {
  return {text_if(from.hasKey(), from.getKey()), text_if(from.hasFrom(), from.getFrom()),
          text_if(from.hasTo(), from.getTo()), text(from.getPrefix()),
          take_each(from.getWhere(), [](auto each) {
            return Where{text(each.getField()), up_to(Where::Test::starts_with, each.getTest()),
                         text(each.getValue()), each.getOnlyText()};
          })};
}

void put(schema::Scan::Builder to, const Scan& scan) {
  put(to.initSelection(), scan.selection);
  to.setCursor(blob(scan.cursor));
  to.setLimit(scan.limit);
  to.setLocal(scan.local);
  to.setReverse(scan.reverse);
  to.setOrderBy(blob(scan.order_by));
  set_each(to.initFields(count(scan.fields)), scan.fields, blob);
  to.setKeysOnly(scan.keys_only);
}

Scan take(schema::Scan::Reader from) {
  return {take(from.getSelection()),
          text(from.getCursor()),
          from.getLimit(),
          from.getLocal(),
          from.getReverse(),
          text(from.getOrderBy()),
          take_each(from.getFields(), text),
          from.getKeysOnly()};
}

void put(schema::Aggregate::Builder to, const Aggregate& aggregate) {
  put(to.initSelection(), aggregate.selection);
  to.setGroupBy(blob(aggregate.group_by));
  set_each(to.initFields(count(aggregate.fields)), aggregate.fields, blob);
  to.setCursor(blob(aggregate.cursor));
}

Aggregate take(schema::Aggregate::Reader from) {
  return {take(from.getSelection()), text(from.getGroupBy()), take_each(from.getFields(), text),
          text(from.getCursor())};
}

void put(schema::Plan::Builder to, const Plan& plan) {
  to.setAccess(raw(plan.access));
  to.setIndex(blob(plan.index));
  to.setSorts(plan.sorts);
  to.setExamined(plan.examined);
  to.setBuilding(blob(plan.building));
  put_each(to.initVisits(count(plan.visits)), plan.visits, [](auto each, const Plan::Visit& visit) {
    each.setBegin(blob(visit.begin));
    each.setBuckets(visit.buckets);
    each.setPinned(visit.pinned);
  });
}

Plan take(schema::Plan::Reader from) {
  return {up_to(Plan::Access::global_index, from.getAccess()),
          text(from.getIndex()),
          from.getSorts(),
          from.getExamined(),
          text(from.getBuilding()),
          take_each(from.getVisits(), [](auto each) {
            return Plan::Visit{place(each.getBegin()), each.getBuckets(), each.getPinned()};
          })};
}

void put(schema::Totals::Builder to, const Totals& totals) {
  put_each(to.initGroups(count(totals.groups)), totals.groups, [](auto each, const auto& entry) {
    const auto& [value, group] = entry;
    each.setTerm(blob(value));
    each.setCount(group.count);
    put_each(each.initMeasures(count(group.measures)), group.measures, put_measure);
  });
  to.setNotJson(totals.not_json);
}

Totals take(schema::Totals::Reader from) {
  Totals totals{.not_json = from.getNotJson()};
  for (const auto each : from.getGroups()) {
    require(each.getTerm().size() > 0);
    totals.groups.emplace_hint(totals.groups.end(), term(each.getTerm()),
                               Group{each.getCount(), take_each(each.getMeasures(), take_measure)});
  }
  return totals;
}

void put(schema::Subtotals::Builder to, const Subtotals& subtotals) {
  put(to.initTotals(), subtotals.totals);
  to.setCursor(blob(subtotals.cursor));
  put(to.initPlan(), subtotals.plan);
}

Subtotals take(schema::Subtotals::Reader from) {
  return {take(from.getTotals()), text(from.getCursor()), take(from.getPlan())};
}

}  // namespace gyre::coding
