#pragma once

#include "runtime/communicator.hpp"

// An abort must return, but what waits for a GPU may wait for another communicator's kernels, and those for a rank that
// never comes.
namespace tutti {

/// Waits a few seconds at most for an aborted communicator's kernels, and has it leave once they have ended.
void see_out(std::shared_ptr<Communicator> aborted);
/// Frees it, unless a kernel is stuck. It then lies until a later call frees the remains.
void dispose_of(std::shared_ptr<Communicator> aborted);
void free_remains();

}  // namespace tutti
