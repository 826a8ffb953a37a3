#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>

#include "models/kinds.hpp"

namespace tutti::cli {

/// The files that a topology is made of, with those of its node types.
std::set<std::string> inputs_of(const std::string& topology, std::span<const std::string> overrides);

/// Throws InputError if writing `path` would replace one of `inputs`.
void expect_not_among(const std::set<std::string>& inputs, const std::string& path);

/// The same for each path that is given. It also throws if two are one file, or if one's folder is missing, so that no
/// long run is lost at its end.
void expect_free_outputs(const std::set<std::string>& inputs, std::initializer_list<std::optional<std::string>> paths);

/// Throws InputError if an override changes the costs of a library that plays no part.
void expect_no_other_costs(std::span<const std::string> overrides, Library library);

}  // namespace tutti::cli
