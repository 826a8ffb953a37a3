#include "validation/suites/windows.hpp"

#include <algorithm>

#include "models/error.hpp"

namespace tutti {

Windows::~Windows() {
  if (std::uncaught_exceptions() > 0) return;  // Freeing would wait for a call that may never end.
  const CollectiveLibrary& library = comm_.library();
  try {
    team_.run([&](int rank) {
      for (const Window& window : of_rank_[rank]) {
        if (window.handle != nullptr)
          TUTTI_FUNCTION(library, ncclCommWindowDeregister)(comm_.handle(rank), window.handle);
      }
    });
    team_.run([&](int rank) {
      for (const Window& window : of_rank_[rank]) TUTTI_FUNCTION(library, ncclMemFree)(window.memory);
    });
  } catch (const std::exception&) {  // The GPU has failed, and whoever was using it has said so.
  }
}

std::byte* Windows::allocate(int rank, Bytes bytes) {
  constexpr Bytes page = NCCL_WIN_REQUIRED_ALIGNMENT;
  Window window{.bytes = (bytes + page - 1) / page * page};
  comm_.library().check(TUTTI_FUNCTION(comm_.library(), ncclMemAlloc)(&window.memory, window.bytes));
  of_rank_[rank].push_back(window);
  return static_cast<std::byte*>(window.memory);
}

void Windows::open() {
  const CollectiveLibrary& library = comm_.library();
  team_.run([&](int rank) {
    for (Window& window : of_rank_[rank]) {
      library.check(TUTTI_FUNCTION(library, ncclCommWindowRegister)(comm_.handle(rank), window.memory, window.bytes,
                                                                    &window.handle, NCCL_WIN_COLL_SYMMETRIC));
    }
  });
  // That is how NCCL says that a communicator has no symmetric memory.
  if (std::ranges::count(of_rank_[team_.first_rank()], nullptr, &Window::handle) > 0) {
    throw InputError("ncclCommWindowRegister of {} gave a null window", library.path());
  }
}

}  // namespace tutti
