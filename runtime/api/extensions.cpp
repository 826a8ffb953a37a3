// The calls of tutti.h that steer and inspect a communicator.
#include "algorithms/registry.hpp"
#include "models/names.hpp"
#include "runtime/api/handle.hpp"
#include "runtime/include/tutti.h"

using namespace tutti;

ncclResult_t tuttiCommForce(ncclComm_t comm, tuttiChoice_t choice) {
  return tuttiCommForceChunked(comm, choice, 0);
}

ncclResult_t tuttiCommForceChunked(ncclComm_t comm, tuttiChoice_t choice, size_t chunk) {
  return guarded([&] {
    Constraints constraints{.chunk = chunk};
    if (choice.algorithm != nullptr) constraints.algorithm = &find_algorithm(choice.algorithm);
    if (choice.protocol != nullptr) constraints.protocol = parse_name<Protocol>(choice.protocol);
    if (choice.channels != 0) constraints.channels = choice.channels;
    Handle::of(comm).idle().force(constraints);
  });
}

ncclResult_t tuttiCommMaxChannels(ncclComm_t comm, int* channels) {
  return guarded([&] { required(channels, "the place for the count") = Handle::of(comm).formed().max_channels(); });
}

ncclResult_t tuttiCommAllowsDirect(ncclComm_t comm, int* allows) {
  return guarded(
      [&] { required(allows, "the place for the answer") = Handle::of(comm).idle().allows_direct_calls() ? 1 : 0; });
}

ncclResult_t tuttiCommLastChoice(ncclComm_t comm, tuttiChoice_t* choice) {
  return guarded([&] {
    const std::optional<Choice> last = Handle::of(comm).idle().last_choice();
    required(choice, "the place for the choice") =  // Names are views of whole string literals.
        last ? tuttiChoice_t{last->algorithm->name.data(), name_of(last->protocol).data(), last->channels}
             : tuttiChoice_t{};
  });
}

ncclResult_t tuttiCommLastChunk(ncclComm_t comm, size_t* chunk) {
  return guarded([&] {
    required(chunk, "the place for the chunk") = Handle::of(comm).idle().last_choice().value_or(Choice{}).chunk;
  });
}

ncclResult_t tuttiCommBytesSent(ncclComm_t comm, int peer, unsigned long long* bytes) {
  return guarded([&] { required(bytes, "the place for the count") = Handle::of(comm).idle().bytes_sent(peer); });
}

ncclResult_t tuttiCommBytesDirect(ncclComm_t comm, int peer, unsigned long long* bytes) {
  return guarded([&] {
    required(bytes, "the place for the count") =
        Handle::of(comm).idle().bytes_sent(peer, &kernels::Counters::bytes_direct);
  });
}

ncclResult_t tuttiCommWriteFlightRecord(ncclComm_t comm, const char* path) {
  return guarded([&] { Handle::of(comm).formed().write_flight_record(path == nullptr ? "" : path); });
}
