#pragma once

#include <cstdint>

#include "algorithms/schedule.hpp"

namespace tutti {

enum class Detail : std::uint8_t {
  rough,   ///< Like folded, but it samples the ranks of any large job that allows it. Good for ranking choices.
  folded,  ///< Whatever behaves alike appears once, with its number of members. All slices are equal.
  exact    ///< Every channel of every rank appears, and every slice has its true length.
};

inline Loops loops_for(Detail detail) {
  return detail == Detail::exact ? Loops::written_out : Loops::kept;
}

}  // namespace tutti
