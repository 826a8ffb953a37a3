#pragma once

#include <ucp/api/ucp.h>

namespace tutti {

#define TUTTI_UCX_FUNCTIONS(X)      \
  X(ucp_am_recv_data_nbx)           \
  X(ucp_am_send_nbx)                \
  X(ucp_cleanup)                    \
  X(ucp_config_modify)              \
  X(ucp_config_read)                \
  X(ucp_config_release)             \
  X(ucp_ep_close_nbx)               \
  X(ucp_ep_create)                  \
  X(ucp_get_version)                \
  X(ucp_init_version)               \
  X(ucp_mem_map)                    \
  X(ucp_mem_unmap)                  \
  X(ucp_request_free)               \
  X(ucp_worker_create)              \
  X(ucp_worker_destroy)             \
  X(ucp_worker_get_address)         \
  X(ucp_worker_progress)            \
  X(ucp_worker_release_address)     \
  X(ucp_worker_set_am_recv_handler) \
  X(ucs_status_string)

struct UcxLibrary {
#define TUTTI_UCX_MEMBER(name) decltype(&::name) name = nullptr;  // NOLINT(bugprone-macro-parentheses)
  TUTTI_UCX_FUNCTIONS(TUTTI_UCX_MEMBER)
#undef TUTTI_UCX_MEMBER
  unsigned minor_version = 0;
};

/// Loads libucp at the first call, without its signal handlers and memory hooks. Throws where it is missing or old.
const UcxLibrary& ucx();

}  // namespace tutti
