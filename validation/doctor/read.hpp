#pragma once

#include <span>

#include "validation/doctor/evidence.hpp"

namespace tutti::doctor {

inline constexpr std::size_t max_document_bytes = 256 << 20;

/// Files, pipes and folders with their subfolders. A file's content tells what it is, and other files are passed over.
/// Throws InputError for a damaged record or dump, and where nothing is left.
Evidence read_evidence(std::span<const std::string> paths);

/// Flight records that follow each other. Returns the ids of their communicators.
std::set<std::string> read_flight_records(std::string_view text, Evidence& evidence);

}  // namespace tutti::doctor
