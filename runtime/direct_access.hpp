#pragma once

#include <map>
#include <vector>

#include "runtime/transports.hpp"

namespace tutti {

/// Which of a rank's buffers its peers can use in place of FIFOs: in one process any that their GPUs can address, and
/// between processes those in windows.
class DirectAccess {
 public:
  /// The arguments must outlast it.
  DirectAccess(Bootstrap& bootstrap, Backend& backend, const Roster& roster, const Transports& transports,
               const InboxLayout& layout);

  /// Equal on all ranks. Once true, it stays so.
  [[nodiscard]] bool is_possible() const { return in_one_process_ || has_had_windows_; }
  [[nodiscard]] bool maps_windows() const { return maps_windows_; }
  [[nodiscard]] const std::uint64_t* table() const { return table_; }
  [[nodiscard]] kernels::Window window_of(const void* buffer, Bytes bytes) const;

  /// Where it maps windows, all ranks call it together. Memory that any cannot share gives no window.
  kernels::Window add_window(void* buffer, Bytes bytes);
  /// No kernel of this rank may be running.
  void remove_window(kernels::Window window);

 private:
  struct Mapped {
    std::uintptr_t start;
    Bytes bytes;
    std::uint64_t identity;  ///< A program may free the memory, and get its address again.
    std::vector<std::unique_ptr<Memory>> peers;
  };

  void write_row(kernels::Window window, const std::vector<std::uint64_t>& row);

  Bootstrap& bootstrap_;
  Backend& backend_;
  const Roster& roster_;
  std::uint64_t* table_;
  bool in_one_process_ = false;
  bool maps_windows_ = false;
  bool has_had_windows_ = false;
  std::map<kernels::Window, Mapped> windows_;
};

}  // namespace tutti
