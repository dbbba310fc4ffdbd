#include "wire/coding.h"

namespace gyre::coding {
namespace {

void put_tract_size(schema::Report::Tract::Builder to, const Measures::Tract& tract) {
  to.setNumber(tract.number);
  to.setBytes(tract.bytes);
  if (!tract.median.empty()) to.setMedian(blob(tract.median));
  to.setBytesBeforeMedian(tract.bytes_before_median);
}

Measures::Tract take_tract_size(schema::Report::Tract::Reader from) {
  require(from.getBytesBeforeMedian() <= from.getBytes());
  return {from.getNumber(), from.getBytes(), text(from.getMedian()), from.getBytesBeforeMedian()};
}

void put_spot(schema::Report::Spot::Builder to, const Heat::Spot& spot) {
  to.setPosition(blob(spot.position));
  to.setReads(spot.reads);
  to.setWrites(spot.writes);
}

Heat::Spot take_spot(schema::Report::Spot::Reader from) {
  return {place(from.getPosition()), from.getReads(), from.getWrites()};
}

}  // namespace

void put(schema::Report::Builder to, const Report& report) {
  to.setVersion(blob(report.version));
  to.setEpoch(report.epoch);
  to.setRecords(report.records);
  to.setBytes(report.bytes);
  to.setRequestsPerSecond(report.requests_per_second);
  to.setMove(report.move);
  to.setProgress(report.progress);
  to.setMovedBytes(report.moved_bytes);
  to.setHasStrays(report.has_strays);
  to.setHints(report.hints);
  to.setRemains(report.remains);
  to.setPurgeRound(report.purge_round);
  to.setDiskFault(blob(report.disk_fault));
  to.setClock(micros_of(report.clock));
  put_each(to.initBuilds(count(report.builds)), report.builds, [](auto each, const Report::Build& build) {
    each.setIndex(raw(build.index));
    each.setProgress(build.progress);
  });
  to.setMedianLatency(report.median_latency.count());
  to.setP99Latency(report.p99_latency.count());
  to.setMeasuredLayout(report.measures.layout);
  put_each(to.initTracts(count(report.measures.tracts)), report.measures.tracts, put_tract_size);
  to.setRingBytes(report.measures.ring_bytes);
  to.setRingShare(report.measures.ring_share);
  put_each(to.initHotKeys(count(report.heat.keys)), report.heat.keys, put_spot);
  put_each(to.initHotRanges(count(report.heat.ranges)), report.heat.ranges, put_spot);
  to.setKeyRequests(report.heat.requests);
  to.setFileBytes(report.file_bytes);
  to.setNewestProtocol(report.newest_protocol);
  to.setDraining(report.draining);
}

Report take(schema::Report::Reader from) {
  return {text(from.getVersion()),
          from.getEpoch(),
          from.getRecords(),
          from.getBytes(),
          from.getRequestsPerSecond(),
          from.getMove(),
          from.getProgress(),
          from.getMovedBytes(),
          from.getHasStrays(),
          from.getHints(),
          from.getRemains(),
          from.getPurgeRound(),
          text(from.getDiskFault()),
          wall_time_of(from.getClock()),
          take_each(from.getBuilds(),
                    [](auto each) { return Report::Build{TableId{each.getIndex()}, each.getProgress()}; }),
          Duration(from.getMedianLatency()),
          Duration(from.getP99Latency()),
          {from.getMeasuredLayout(), take_each(from.getTracts(), take_tract_size), from.getRingBytes(),
           from.getRingShare()},
          {take_each(from.getHotKeys(), take_spot), take_each(from.getHotRanges(), take_spot),
           from.getKeyRequests()},
          from.getFileBytes(),
          from.getNewestProtocol(),
          from.getDraining()};
}

}  // namespace gyre::coding
