#pragma once

#include "runtime/communicator.hpp"

namespace tutti {

/// Sends known data between every two ranks and through each protocol. All ranks run it together, before any other
/// call, and all throw the same RuntimeError if a path does not deliver.
void run_self_test(Communicator& communicator, Backend& backend, const AllowedChoices& allowed,
                   const std::function<std::string(int)>& name_of_rank);

}  // namespace tutti
