#pragma once

#include <functional>
#include <string>

#include "runtime/bootstrap/switchboard.hpp"

namespace tutti::health {

/// Gives the flight records of all of a communicator's ranks to its argument.
using RecordSource = std::function<void(std::function<void(const std::string&)>)>;

/// Offers them to `tutti doctor --live` for as long as the result lasts, through one socket for the process, which
/// serves only its own user. For the switchboard's thread.
meeting::Pending offer_records(meeting::Switchboard& board, std::uint64_t communicator, RecordSource source);

}  // namespace tutti::health
