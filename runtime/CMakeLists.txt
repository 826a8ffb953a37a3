# The library must not bring yaml-cpp's symbols into other people's processes, so its topologies are read here.
add_executable(flatten_topologies flatten_topologies.cpp)
target_link_libraries(flatten_topologies PRIVATE tutti_models)
set_target_properties(flatten_topologies PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(flattened ${CMAKE_CURRENT_BINARY_DIR}/flattened_topologies.cpp)
add_custom_command(OUTPUT ${flattened} COMMAND flatten_topologies ${flattened} DEPENDS flatten_topologies)

tutti_library(runtime
  SOURCES bootstrap.cpp communicator.cpp group.cpp host_backend.cpp inbox_layout.cpp local_fabric.cpp log.cpp peers.cpp
          planner.cpp program_table.cpp ${flattened}
  USES tutti_algorithms tutti_kernels Threads::Threads)
if(TUTTI_HAS_CUDA)
  target_sources(tutti_runtime PRIVATE cuda_backend.cpp stream_order.cpp)
else()
  target_sources(tutti_runtime PRIVATE cuda_missing.cpp)
endif()

add_library(tutti SHARED c_api.cpp)
target_include_directories(tutti INTERFACE include)
target_link_libraries(tutti PRIVATE tutti_runtime)
target_link_options(tutti PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map,--as-needed,--no-undefined)
set_target_properties(tutti PROPERTIES LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

tutti_tests(runtime SOURCES c_api_test.cpp cuda_test.cpp USES tutti tutti_kernels Threads::Threads)
if(TUTTI_TESTS)
  add_subdirectory(tests/clients)
  add_test(NAME runtime.LibraryStandsAlone
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/tests/check_library.sh $<TARGET_FILE:tutti>)
endif()
