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
target_sources(tutti_runtime PRIVATE bootstrap/call.cpp bootstrap/interfaces.cpp bootstrap/listener.cpp
                                     bootstrap/member.cpp bootstrap/rendezvous.cpp bootstrap/switchboard.cpp
                                     allowed_choices.cpp environment.cpp)
set_source_files_properties(log.cpp PROPERTIES COMPILE_DEFINITIONS TUTTI_RELEASE="${PROJECT_VERSION}")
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

tutti_tests(bootstrap SOURCES bootstrap_test.cpp bootstrap_failure_test.cpp bootstrap_network_test.cpp
            USES tutti_runtime ${CMAKE_DL_LIBS})
tutti_tests(settings SOURCES settings_test.cpp USES tutti_runtime)
if(TUTTI_TESTS)
  target_compile_definitions(bootstrap_tests PRIVATE TUTTI_LIBRARY="$<TARGET_FILE:tutti>")
  add_dependencies(bootstrap_tests tutti)
endif()

tutti_tests(runtime SOURCES c_api_test.cpp cuda_test.cpp USES tutti tutti_kernels Threads::Threads)
if(TUTTI_TESTS)
  add_test(NAME runtime.LibraryStandsAlone
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/tests/check_library.sh $<TARGET_FILE:tutti>)
endif()
