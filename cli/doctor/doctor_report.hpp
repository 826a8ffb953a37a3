#pragma once

#include "cli/options.hpp"
#include "validation/doctor/diagnosis.hpp"

namespace tutti::cli {

void print_diagnosis(const doctor::Diagnosis& diagnosis, Format format);

}  // namespace tutti::cli
