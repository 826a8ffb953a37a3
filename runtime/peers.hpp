#pragma once

#include <memory>
#include <vector>

#include "models/fabric.hpp"
#include "runtime/backend.hpp"
#include "runtime/bootstrap.hpp"

namespace tutti {

/// Checks that the ranks can work together, and returns the fabric that all of them then assume.
Fabric agree_on_fabric(Bootstrap& bootstrap, const DeviceInfo& own);

/// Every rank's inbox, as this rank can write it. The first `shared_bytes` of each are reachable.
std::vector<std::shared_ptr<Inbox>> connect_inboxes(Bootstrap& bootstrap, Backend& backend,
                                                    const std::shared_ptr<OwnedInbox>& own, Bytes shared_bytes);

}  // namespace tutti
