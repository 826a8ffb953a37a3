# Sets TUTTI_HAS_HIP, and defines tutti_hip, which host code links to call HIP.
# CMake's own HIP language needs package files that Debian's ROCm lacks, so this calls hipcc itself.
set(TUTTI_HAS_HIP OFF)
if(NOT TUTTI_HIP)
  return()
endif()

find_program(HIPCC hipcc HINTS ENV ROCM_PATH PATHS /opt/rocm PATH_SUFFIXES bin)
if(HIPCC)
  file(REAL_PATH ${HIPCC} hipcc_path)
  cmake_path(SET rocm NORMALIZE ${hipcc_path}/../..)
  find_library(HIP_LIBRARY amdhip64 HINTS ${rocm} PATH_SUFFIXES lib)
  find_path(HIP_INCLUDE_DIR hip/hip_runtime_api.h HINTS ${rocm} PATH_SUFFIXES include)
endif()
if(NOT (HIPCC AND HIP_LIBRARY AND HIP_INCLUDE_DIR))
  message(STATUS "No hipcc, so no HIP backend. To get it: apt-get install hipcc")
  return()
endif()

if(NOT CMAKE_HIP_ARCHITECTURES)
  set(architectures "")
  foreach(architecture gfx90a gfx942 gfx950)
    execute_process(COMMAND ${HIPCC} --offload-arch=${architecture} -fsyntax-only -x hip /dev/null
                    RESULT_VARIABLE refused OUTPUT_QUIET ERROR_QUIET)
    if(NOT refused)
      list(APPEND architectures ${architecture})
    endif()
  endforeach()
  if(NOT architectures)
    message(STATUS "${HIPCC} compiles for none of gfx90a, gfx942 and gfx950, so no HIP backend")
    return()
  endif()
  set(CMAKE_HIP_ARCHITECTURES ${architectures} CACHE STRING "AMD architectures to compile for" FORCE)
endif()
if(NOT CMAKE_HIP_ARCHITECTURES MATCHES "^(gfx9[^;]+;?)+$")
  message(FATAL_ERROR "The kernels need gfx9's wavefronts of 64, which not all of ${CMAKE_HIP_ARCHITECTURES} have")
endif()
message(STATUS "HIP backend for ${CMAKE_HIP_ARCHITECTURES}")
set(TUTTI_HAS_HIP ON)

add_library(tutti_hip INTERFACE)
target_include_directories(tutti_hip SYSTEM INTERFACE ${HIP_INCLUDE_DIR})
target_link_libraries(tutti_hip INTERFACE ${HIP_LIBRARY})
target_compile_definitions(tutti_hip INTERFACE TUTTI_HAS_GPU TUTTI_HAS_HIP)
# HIP's status is [[nodiscard]] even where a destructor can do nothing with it.
target_compile_options(tutti_hip INTERFACE -Wno-unused-result -Wno-unused-value)

# Compiles each source with hipcc, and lists the object files in the variable named by `objects`.
function(tutti_hip_objects objects)
  list(TRANSFORM CMAKE_HIP_ARCHITECTURES PREPEND --offload-arch= OUTPUT_VARIABLE offload)
  foreach(source ${ARGN})
    cmake_path(GET source STEM name)
    set(object ${CMAKE_CURRENT_BINARY_DIR}/${name}.hip.o)
    add_custom_command(OUTPUT ${object} DEPENDS ${source} DEPFILE ${object}.d COMMAND_EXPAND_LISTS
      COMMAND ${HIPCC} ${offload} -std=c++17 -O3 -fPIC -fvisibility=hidden -fno-strict-aliasing -Wall -Wextra
              $<$<BOOL:${TUTTI_WERROR}>:-Werror> -I${PROJECT_SOURCE_DIR} -MD -MF ${object}.d -x hip -c ${source} -o ${object}
      COMMENT "Building HIP object ${name}.hip.o")
    list(APPEND ${objects} ${object})
  endforeach()
  set(${objects} ${${objects}} PARENT_SCOPE)
endfunction()
