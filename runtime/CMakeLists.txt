# The library must not bring yaml-cpp's symbols into other people's processes, so its topologies are read here.
add_executable(flatten_topologies flatten_topologies.cpp)
target_link_libraries(flatten_topologies PRIVATE tutti_models)
set_target_properties(flatten_topologies PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(flattened ${CMAKE_CURRENT_BINARY_DIR}/flattened_topologies.cpp)
add_custom_command(OUTPUT ${flattened} COMMAND flatten_topologies ${flattened} DEPENDS flatten_topologies)

# Apart from the rest, since the benchmark reads variables too.
tutti_library(environment SOURCES environment.cpp log.cpp USES tutti_models)
target_compile_definitions(tutti_environment PRIVATE TUTTI_RELEASE="${PROJECT_VERSION}")
# Likewise for `tutti doctor`, which asks the machine what the runtime asks it.
tutti_library(machine SOURCES bootstrap/interfaces.cpp shared_memory.cpp USES tutti_environment)

tutti_library(runtime
  SOURCES allowed_choices.cpp bootstrap.cpp bootstrap/call.cpp bootstrap/listener.cpp bootstrap/member.cpp
          bootstrap/rendezvous.cpp bootstrap/switchboard.cpp call_lines.cpp communicator.cpp direct_access.cpp
          hop_queue.cpp host_allocations.cpp host_backend.cpp inbox_layout.cpp launcher.cpp local_fabric.cpp
          parcels.cpp planner.cpp program_table.cpp roster.cpp self_test.cpp transports.cpp tuning.cpp tuning_file.cpp
          tokens/calls.cpp tokens/exchange.cpp tokens/terms.cpp tokens/wiring.cpp ${flattened}
  USES tutti_algorithms tutti_kernels_host tutti_machine tutti_tuning_table Threads::Threads ${CMAKE_DL_LIBS})

# It opens a namespace whose names later sources use for other things.
set_source_files_properties(bootstrap.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# All that is compiled once for each GPU platform.
foreach(platform cuda hip)
  if(TARGET tutti_kernels_${platform})
    add_library(tutti_backend_${platform} OBJECT api/gpu.cpp cuda_backend.cpp stream_order.cpp)
    target_link_libraries(tutti_backend_${platform} PUBLIC tutti_runtime tutti_kernels_${platform})
  endif()
endforeach()
if(TUTTI_GPU_PLATFORM STREQUAL none)
  add_library(tutti_backend_none OBJECT api/gpu.cpp cuda_missing.cpp)
  target_link_libraries(tutti_backend_none PUBLIC tutti_runtime)
endif()

add_subdirectory(api)
tutti_tests(api
  SOURCES tokens_test.cpp # First: it forks ranks that use the GPU.
          collectives_test.cpp communicators_test.cpp groups_test.cpp resources_test.cpp send_receive_test.cpp
          transports_test.cpp tuning_test.cpp
  USES tutti tutti_kernels Threads::Threads ${CMAKE_DL_LIBS})

if(TUTTI_TESTS)
  tutti_library(test_call SOURCES tests/test_call.cpp USES tutti tutti_kernels tutti_models Threads::Threads)
endif()
tutti_tests(soak SOURCES soak_batch.cpp soak_test.cpp USES tutti_test_call)
set(direct_tests large_calls_test.cpp)
if(NOT TUTTI_SANITIZE MATCHES thread) # These are slow under TSan, which cannot see between processes anyway.
  list(PREPEND direct_tests windows_test.cpp misalignments_test.cpp) # Windows first: they fork ranks that use the GPU.
endif()
if(NOT TUTTI_SANITIZE) # It moves 2 GiB in short calls.
  list(APPEND direct_tests stamps_test.cpp)
endif()
tutti_tests(direct SOURCES ${direct_tests} USES tutti_test_call)

tutti_tests(bootstrap SOURCES bootstrap_test.cpp bootstrap_failure_test.cpp bootstrap_network_test.cpp
            USES tutti_runtime ${CMAKE_DL_LIBS})
tutti_fuzzer(bootstrap WITH bootstrap/member.cpp bootstrap/rendezvous.cpp health/report.cpp USES tutti_models)
tutti_tests(settings SOURCES settings_test.cpp USES tutti_runtime)
if(TUTTI_TESTS)
  target_compile_definitions(bootstrap_tests PRIVATE TUTTI_LIBRARY="$<TARGET_FILE:tutti>")
  add_dependencies(bootstrap_tests tutti)
endif()

tutti_tests(runtime SOURCES c_api_test.cpp cuda_test.cpp USES tutti tutti_kernels Threads::Threads)
if(TUTTI_TESTS)
  if(NOT TUTTI_SANITIZE) # Python cannot load a library that needs a sanitizer.
    add_subdirectory(tests/clients)
  endif()
  add_test(NAME runtime.LibraryStandsAlone
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/tests/check_library.sh $<TARGET_FILE:tutti>)
endif()

add_subdirectory(network)
add_subdirectory(health)
add_subdirectory(nvlink)
add_subdirectory(tuner)
