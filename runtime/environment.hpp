#pragma once

#include <cstdint>
#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>

#include "models/error.hpp"
#include "models/units.hpp"

namespace tutti {

/// From the environment, else from NCCL_CONF_FILE (by default ~/.nccl.conf), else from /etc/nccl.conf.
/// An empty value counts as none. Each file is read once.
std::optional<std::string_view> environment_text(const char* name);

/// Throws InputError for anything but a whole number in the range.
std::optional<int> environment_count(const char* name, int least, int most);

/// Once in a process, logs the NCCL_* and RCCL_* variables that are set, and warns of those that have no effect.
void report_ignored_variables();

/// Equal for the processes of one machine: NCCL_HOSTID, else the host name and the boot id.
std::uint64_t host_identity();
std::string host_name();

}  // namespace tutti
