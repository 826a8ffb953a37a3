# The library must not bring yaml-cpp's symbols into other people's processes, so its topologies are read here.
add_executable(flatten_topologies flatten_topologies.cpp)
target_link_libraries(flatten_topologies PRIVATE tutti_models)
set_target_properties(flatten_topologies PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(flattened ${CMAKE_CURRENT_BINARY_DIR}/flattened_topologies.cpp)
add_custom_command(OUTPUT ${flattened} COMMAND flatten_topologies ${flattened} DEPENDS flatten_topologies)

tutti_library(runtime
  SOURCES bootstrap.cpp communicator.cpp group.cpp host_backend.cpp inbox_layout.cpp local_fabric.cpp log.cpp peers.cpp
          planner.cpp program_table.cpp ${flattened}
  USES tutti_algorithms tutti_kernels_host Threads::Threads)

add_library(tutti_api OBJECT c_api.cpp)
target_link_libraries(tutti_api PUBLIC tutti_runtime)

# A library with the C API. Only its GPU backend is compiled for it alone; `platform` is cuda, hip or empty.
function(tutti_shared_library name platform)
  add_library(${name} SHARED)
  if(platform)
    target_sources(${name} PRIVATE cuda_backend.cpp stream_order.cpp)
    target_link_libraries(${name} PRIVATE tutti_kernels_${platform})
  else()
    target_sources(${name} PRIVATE cuda_missing.cpp)
  endif()
  target_include_directories(${name} INTERFACE include)
  target_link_libraries(${name} PRIVATE tutti_api)
  target_link_options(${name} PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map,--as-needed,--no-undefined)
  set_target_properties(${name} PROPERTIES LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
endfunction()

tutti_shared_library(tutti "${TUTTI_GPU_PLATFORM}")
if(TUTTI_HAS_HIP)
  tutti_shared_library(rccl hip)
  set_target_properties(rccl PROPERTIES SOVERSION 1)
endif()

tutti_tests(runtime SOURCES c_api_test.cpp cuda_test.cpp USES tutti tutti_kernels Threads::Threads)
if(TUTTI_TESTS)
  add_test(NAME runtime.LibraryStandsAlone
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/tests/check_library.sh $<TARGET_FILE:tutti>)
endif()

add_subdirectory(network)
