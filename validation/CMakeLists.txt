tutti_library(validation
  SOURCES accuracy.cpp batch_timer.cpp bench.cpp bench_buffers.cpp bench_device_host.cpp collective_library.cpp
          id_file.cpp launch.cpp team.cpp test_pattern.cpp trials.cpp
  USES tutti_environment tutti_sim tutti_kernels Threads::Threads ${CMAKE_DL_LIBS})
add_dependencies(tutti_validation tutti)
if(TUTTI_HAS_CUDA OR TUTTI_HAS_HIP)
  target_sources(tutti_validation PRIVATE bench_device_cuda.cpp)
endif()
if(TUTTI_HAS_CUDA)
  tutti_library(periodicity SOURCES periodicity.cu USES tutti_cuda)
  set_target_properties(tutti_periodicity PROPERTIES CUDA_STANDARD 17 CUDA_RUNTIME_LIBRARY None)
  target_link_libraries(tutti_validation PRIVATE tutti_periodicity)
endif()

set(tests accuracy_test.cpp bench_test.cpp)
if(TUTTI_HAS_SIMGRID)
  list(APPEND tests shared_layer_test.cpp)
endif()
tutti_tests(validation SOURCES ${tests} USES tutti_validation)

add_subdirectory(checkup)
add_subdirectory(doctor)
add_subdirectory(fitting)
add_subdirectory(peers)
add_subdirectory(regression)
add_subdirectory(results)
add_subdirectory(serving)
add_subdirectory(suites)
add_subdirectory(tuning)
