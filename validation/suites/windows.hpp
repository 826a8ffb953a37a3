#pragma once

#include <vector>

#include "validation/team_communicator.hpp"

namespace tutti {

/// Memory from a library's own allocator, registered with its communicator as symmetric windows.
class Windows {
 public:
  Windows(const Team& team, const TeamCommunicator& comm) : team_(team), comm_(comm), of_rank_(team.ranks()) {}
  Windows(const Windows&) = delete;
  Windows& operator=(const Windows&) = delete;
  ~Windows();

  std::byte* allocate(int rank, Bytes bytes);
  /// Registers what has been allocated. Throws if the library refuses, or succeeds without making a window.
  void open();

 private:
  struct Window {
    void* memory = nullptr;
    Bytes bytes = 0;
    ncclWindow_t handle = nullptr;
  };

  const Team& team_;
  const TeamCommunicator& comm_;
  std::vector<std::vector<Window>> of_rank_;
};

}  // namespace tutti
