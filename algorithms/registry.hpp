#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "algorithms/schedule.hpp"

namespace tutti {

std::span<const Algorithm> all_algorithms();
std::vector<const Algorithm*> algorithms_for(Collective collective, const Layout& layout);
/// Throws InputError for an unknown name.
const Algorithm& find_algorithm(std::string_view name, Library library = Library::tutti);
/// Those of NCCL and RCCL.
std::span<const Algorithm> vendor_algorithms();
/// The plainest that uses such a switch.
const Algorithm& first_algorithm_that_needs(Needs needs);

}  // namespace tutti
