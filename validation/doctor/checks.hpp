#pragma once

#include "validation/doctor/diagnosis.hpp"
#include "validation/doctor/workers.hpp"

// The parts of a diagnosis, each in a file of its own.
namespace tutti::doctor {

/// Logs show when a call is made, not when it ends. Marks as pending the first calls that cannot have ended.
void replay_logs(Evidence& evidence, const Workers& workers);

/// The first call on which its ranks disagree.
void find_mismatch(const Communicator& communicator, Diagnosis& diagnosis);
/// Ranks that others keep waiting for, although they do arrive.
void find_stragglers(const Communicator& communicator, Diagnosis& diagnosis);
/// Errors in flight records, and warnings in logs.
void find_errors(const Evidence& evidence, Diagnosis& diagnosis);
/// Init that never ends, shared GPUs, mixed versions and sockets between hosts.
void check_setup(const Evidence& evidence, Diagnosis& diagnosis);
/// Follows who waits for whom, to a rank that waits for nobody or round a cycle.
void find_hangs(const Evidence& evidence, const Workers& workers, Diagnosis& diagnosis);

std::vector<RankStates> states_of(const Communicator& communicator);

}  // namespace tutti::doctor
