#pragma once

#include <chrono>

#include "runtime/bootstrap/wire.hpp"

namespace tutti::meeting {

inline constexpr int most_ranks = 65'535;

/// Serves, in the background, the ranks that come with the invitation: once all are there, each learns the contacts
/// of its neighbours in the tree. It ends then, at the first failure, or after `timeout`.
Invitation open_rendezvous(std::chrono::seconds timeout);

/// The error for ranks that did not come.
RuntimeError missed(std::chrono::seconds timeout, std::vector<int> ranks);

}  // namespace tutti::meeting
