#pragma once

#include <functional>
#include <string_view>

namespace tutti {

/// Hears that `done` of `total` things of one kind are finished. It may be empty.
using Progress = std::function<void(std::string_view things, std::size_t done, std::size_t total)>;

}  // namespace tutti
