#pragma once

#include <set>
#include <span>
#include <string>

namespace tutti::cli {

/// The files that a topology is made of, with those of its node types.
std::set<std::string> inputs_of(const std::string& topology, std::span<const std::string> overrides);

/// Throws InputError if writing `path` would replace one of `inputs`.
void expect_not_among(const std::set<std::string>& inputs, const std::string& path);

}  // namespace tutti::cli
