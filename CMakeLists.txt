cmake_minimum_required(VERSION 3.22)
project(Tutti VERSION 0.1.0 LANGUAGES C CXX)

option(TUTTI_SIMGRID "Build the simulator where SimGrid is installed" ON)
option(TUTTI_CUDA "Build the CUDA backend where nvcc is installed" ON)
option(TUTTI_HIP "Build the HIP backend where hipcc is installed" ON)
option(TUTTI_TESTS "Build the tests" ON)
option(TUTTI_WERROR "Treat compiler warnings as errors" OFF)
set(TUTTI_SANITIZE "" CACHE STRING "Sanitizers for host code, as -fsanitize takes them")

include(cmake/Settings.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Cuda.cmake)
include(cmake/Hip.cmake)
include(cmake/Targets.cmake)

# The platform of libtutti.so.
if(TUTTI_HAS_CUDA)
  set(TUTTI_GPU_PLATFORM cuda)
elseif(TUTTI_HAS_HIP)
  set(TUTTI_GPU_PLATFORM hip)
else()
  set(TUTTI_GPU_PLATFORM none)
endif()

add_compile_definitions(TUTTI_NO_GPU_HEADERS) # nccl.h would otherwise bring them into every file.

foreach(folder topologies models algorithms sim kernels runtime validation cli examples)
  add_subdirectory(${folder})
endforeach()
