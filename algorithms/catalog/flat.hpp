#pragma once

#include "algorithms/program.hpp"

// The algorithms that hierarchies are made of.
namespace tutti::catalog {

Algorithm one_shot();
Algorithm tree();
Algorithm pat();

}  // namespace tutti::catalog
