#include "runtime/tuner/table_transfer.h"

#include "models/tuning/files.hpp"

void tuttiTunerReadTable1(const char* path, const TuttiTableReceiver* receiver, void* context) {
  using namespace tutti::tuning;
  try {
    const Table table = read_table(path).table;
    const System& system = table.system;
    const TuttiTableHead head{
        static_cast<int>(table.library), system.topology.c_str(), system.device.c_str(), system.gpus_per_node,
        system.nodes_per_domain,         system.shares_device,    table.direct};
    receiver->head(context, &head);
    for (const TunedJob& job : table.jobs) {
      receiver->job(context, job.shape.ranks, job.shape.nodes, job.shape.domains);
      for (const Section& section : job.sections) {
        receiver->section(context, static_cast<int>(section.collective));
        for (const Range& range : section.ranges) {
          const Recipe& choice = range.choice;
          const TuttiTableRange plain{
              range.from,      range.to,     choice.algorithm.c_str(), static_cast<int>(choice.protocol),
              choice.channels, choice.chunk, range.reason.c_str()};
          receiver->range(context, &plain);
        }
      }
    }
  } catch (const std::exception& error) {
    receiver->problem(context, error.what());
  }
}
