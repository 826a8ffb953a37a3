#pragma once

#include <fstream>
#include <functional>

#include "models/tests/scratch_folder.hpp"
#include "runtime/include/nccl.h"
#include "runtime/tests/scoped_variable.hpp"

/// What this process logs at NCCL_DEBUG=INFO while `body` runs.
inline std::string log_of(const std::string& subsystems, const std::function<void()>& body) {
  const tutti::ScratchFolder folder;
  {
    const tutti::ScopedVariable level("NCCL_DEBUG", "INFO");
    const tutti::ScopedVariable chosen("NCCL_DEBUG_SUBSYS", subsystems);
    const tutti::ScopedVariable file("NCCL_DEBUG_FILE", folder.path("log"));
    ncclResetDebugInit();
    body();
  }
  ncclResetDebugInit();
  std::ifstream log(folder.path("log"));
  return {std::istreambuf_iterator<char>(log), {}};
}
