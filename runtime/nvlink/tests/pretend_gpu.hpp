#pragma once

#include <functional>
#include <string>

#include "runtime/communicator.hpp"

namespace tutti {

enum class Defect : std::uint8_t {
  none,
  no_imex,
  import_fails,
  writes_vanish,
  no_multicast,
  create_fails,
  open_fails,
  join_fails,
  bind_fails,
  launch_fails,
  switch_misses_a_copy,
  receives_are_garbled,
  sends_vanish
};

/// The host backend, passed off as a GPU with NVLink.
struct PretendGpu {
  int id = 0;
  std::string host = "one";
  std::uint64_t clique = 0;
  Defect defect = Defect::none;
};

std::vector<PretendGpu> gpus_of_one_host(int count);

/// Runs `body` in a process for each GPU, and returns what they all logged. Without one, it logs why each failed to
/// join.
std::string on_pretend_gpus(const std::vector<PretendGpu>& gpus, const std::function<void(Communicator&)>& body);

int occurrences(std::string_view part, std::string_view text);

}  // namespace tutti
