#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "models/kinds.hpp"

namespace tutti {

/// "did you mean 'x'?" where a choice is close to `word`, and the list of choices otherwise.
std::string suggestion(std::string_view word, std::span<const std::string_view> choices);

/// Ignoring case, '-' and '_'.
bool same_name(std::string_view a, std::string_view b);

/// The index of `word`, ignoring case, '-' and '_'. Throws InputError about an unknown `what`.
std::size_t find_name(std::string_view what, std::string_view word, std::span<const std::string_view> choices);

// Defined for Collective, DataType, ReduceOp, Protocol and Library.
template <class Kind>
std::string_view name_of(Kind value);
template <class Kind>
Kind parse_name(std::string_view word);
template <class Kind>
std::vector<Kind> every();

}  // namespace tutti
