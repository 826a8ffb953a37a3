#pragma once

#include "runtime/bootstrap/connection.hpp"
#include "runtime/bootstrap/interfaces.hpp"

namespace tutti::meeting {

/// Sends `request` through the first of the callee's doors that welcomes it. `own` must outlive the call.
Pending start_call(asio::io_context& io, const std::vector<Interface>& own, Callee callee, Message request,
                   std::function<void(SharedMessage)> on_reply);

}  // namespace tutti::meeting
