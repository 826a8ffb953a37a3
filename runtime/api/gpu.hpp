#pragma once

#include <memory>
#include <span>

#include "runtime/backend.hpp"

// What the C API itself asks of a GPU. Device -1 is the host.
namespace tutti {

/// The calling thread's device, as far as TUTTI_BACKEND allows.
int choose_device();
/// For a thread of ours, which would otherwise open a context on GPU 0.
void move_thread_to(int device);
/// What comes next on any of the streams waits for what is now on all of them.
void join_streams(int device, std::span<const cudaStream_t> streams);
/// Aligned for a window on the host, and as the driver aligns on a GPU.
std::shared_ptr<void> allocate(int device, Bytes bytes);

}  // namespace tutti
