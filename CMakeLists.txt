cmake_minimum_required(VERSION 3.22)
project(Tutti VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Predicts how GPU collectives perform on a cluster, and runs the same schedules")

option(TUTTI_COMMAND "Build the tutti command, and not only the runtime" ON)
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

set(folders topologies models algorithms kernels runtime)
if(TUTTI_HAS_COMMAND)
  list(APPEND folders sim validation cli)
endif()
foreach(folder ${folders} examples)
  add_subdirectory(${folder})
endforeach()
include(cmake/Install.cmake)
