#pragma once

#include "kernels/work.hpp"

#ifdef TUTTI_GPU
#include "kernels/mover.hpp"
#endif

namespace tutti::kernels {

#ifdef TUTTI_GPU

TUTTI_INLINE void move_wave(const Arithmetic& arithmetic, const Work& work) {
  Mover(arithmetic, work).move();
}
/// For one source to a lane.
TUTTI_INLINE void copy_wave(const Work& work) {
  Mover({}, work).copy();
}

#else

void move_wave(const Arithmetic& arithmetic, const Work& work);
void copy_wave(const Work& work);

#endif

}  // namespace tutti::kernels
