#pragma once

#include <map>
#include <string>
#include <string_view>

namespace tutti {

using UnitTable = std::map<std::string, double>;

/// The number in `text` times the factor of its unit. Throws InputError, which shows `example`.
double scaled(std::string_view text, const UnitTable& units, std::string_view example);

}  // namespace tutti
