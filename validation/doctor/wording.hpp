#pragma once

#include "validation/doctor/evidence.hpp"

// The phrases that findings are made of.
namespace tutti::doctor {

/// "0-3, 7", cut short where it gets long.
std::string list_text(std::vector<int> ranks);
/// "rank 2" or "ranks 0-3, 7"
std::string ranks_text(const std::vector<int>& ranks);
/// "node7, pid 4121"
std::string place_text(const Process& process);
/// "node7, pid 4121, GPU 0"
std::string place_text(const Member& member);
/// "rank 2 (node7, pid 4121, GPU 0)". For several ranks, their hosts.
std::string who_text(const Communicator& communicator, const std::vector<int>& ranks);
/// "all_reduce of 1024 float, sum" or "send of 8 half to rank 1"
std::string operation_text(const RecordedCall& call);
/// "call 17 (all_reduce of 1024 float, sum)" or "a send of 8 half to rank 1"
std::string call_text(const RecordedCall& call);
/// "a", "a and b", or "a, b, c, d and 5 more"
std::string some_of(const std::set<std::string>& names);
/// With a capital and a full stop.
std::string sentence(std::string text);

}  // namespace tutti::doctor
