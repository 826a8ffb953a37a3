#pragma once

#include "validation/doctor/data.hpp"
#include "validation/doctor/evidence.hpp"

namespace tutti::doctor {

inline constexpr std::string_view flight_record_format = "tutti-flight-record";

/// Returns its communicator's id. Of several records of one rank, the latest in which it answered is kept.
std::string read_flight_record(const Data::Value& record, Evidence& evidence);

}  // namespace tutti::doctor
