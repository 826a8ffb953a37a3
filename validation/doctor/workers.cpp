#include "validation/doctor/workers.hpp"

#include <tuple>

namespace tutti::doctor {

Workers identify_workers(const Evidence& evidence) {
  // A GPU of a process, and whatever tells its ranks apart.
  using Seat = std::tuple<Source, const Process*, int, std::int64_t>;
  const auto seat = [](const Member& member, std::int64_t detail) {
    return Seat(member.source, member.process, member.device, detail);
  };
  std::set<Seat> crowded;
  std::set<Seat> threads_do_not_tell;
  for (const auto& [name, communicator] : evidence.communicators) {
    std::set<Seat> gpus;
    std::set<Seat> threads;
    for (const auto& [rank, member] : communicator.members) {
      if (!gpus.insert(seat(member, 0)).second) crowded.insert(seat(member, 0));
      if (member.thread == 0 || !threads.insert(seat(member, member.thread)).second) {
        threads_do_not_tell.insert(seat(member, 0));
      }
    }
  }

  std::map<Seat, int> numbers;
  Workers workers;
  for (const auto& [name, communicator] : evidence.communicators) {
    for (const auto& [rank, member] : communicator.members) {
      const Seat gpu = seat(member, 0);
      const Seat own =
          crowded.contains(gpu) ? seat(member, threads_do_not_tell.contains(gpu) ? rank : member.thread) : gpu;
      workers[&member] = numbers.try_emplace(own, numbers.size()).first->second;
    }
  }
  return workers;
}

}  // namespace tutti::doctor
