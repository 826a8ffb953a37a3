#pragma once

#include "validation/checkup/check.hpp"
#include "validation/checkup/path.hpp"
#include "validation/team.hpp"

// What the processes of a job tell each other about their hosts. All make these calls, and get the same answers.
namespace tutti::checkup {

/// NCCL_HOSTID where it is set, since that is what tells hosts apart then.
std::string own_host_name();

Sites locate_ranks(const Team& team);

/// Each host's checks, as its first rank finds them.
std::vector<HostChecks> gather_checks(const Team& team, const Sites& sites,
                                      const std::function<std::vector<Check>()>& check_own_host);

}  // namespace tutti::checkup
