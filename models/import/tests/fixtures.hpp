#pragma once

#include <gmock/gmock.h>

#include "models/import/node.hpp"
#include "models/tests/refusal_of.hpp"

namespace tutti::import {

inline double gigabytes(const std::optional<Bandwidth>& rate) {
  return rate.value_or(Bandwidth{}).gigabytes_per_second();
}

inline auto mentions(const std::string& words) {
  return testing::Contains(testing::HasSubstr(words));
}

/// Two sockets, each with a switch that holds two GPUs and a NIC, and a third NIC on the first socket.
inline const std::string switched_matrix =
    "\tGPU0\tGPU1\tGPU2\tGPU3\tNIC0\tNIC1\tNIC2\tCPU Affinity\tNUMA Affinity\n"
    "GPU0\t X \tNV12\tNV12\tNV12\tNODE\tSYS\tPXB\t0-7\t0\n"
    "GPU1\tNV12\t X \tNV12\tNV12\tNODE\tSYS\tPXB\t0-7\t0\n"
    "GPU2\tNV12\tNV12\t X \tNV12\tSYS\tPXB\tSYS\t8-15\t1\n"
    "GPU3\tNV12\tNV12\tNV12\t X \tSYS\tPXB\tSYS\t8-15\t1\n"
    "\nNIC Legend:\n\n  NIC0: storage0\n";

}  // namespace tutti::import
