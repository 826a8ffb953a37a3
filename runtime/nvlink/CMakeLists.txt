target_sources(tutti_runtime PRIVATE clique.cpp descriptor_drop.cpp multicast.cpp)

if(TARGET tutti_backend_cuda AND CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.5)
  target_sources(tutti_backend_cuda PRIVATE cuda_driver.cpp cuda_fabric.cpp cuda_multicast.cpp ../driver_calls.cpp)
elseif(TARGET tutti_backend_cuda)
  target_sources(tutti_backend_cuda PRIVATE nvlink_missing.cpp ../driver_calls_missing.cpp)
  message(STATUS "CUDA is older than 12.5, so no direct access, fabric handles or NVLS multicast")
endif()
if(TARGET tutti_backend_hip)
  target_sources(tutti_backend_hip PRIVATE nvlink_missing.cpp ../driver_calls_missing.cpp)
endif()

tutti_tests(nvlink SOURCES clique_test.cpp descriptor_drop_test.cpp multicast_test.cpp pretend_gpu.cpp
            USES tutti_runtime)
if(TUTTI_TESTS)
  add_library(mock_fabric_nvml MODULE tests/mock_nvml.cpp)
  set_target_properties(mock_fabric_nvml PROPERTIES CXX_VISIBILITY_PRESET default
                                                    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_dependencies(nvlink_tests mock_fabric_nvml)
  target_compile_definitions(nvlink_tests PRIVATE MOCK_NVML="$<TARGET_FILE:mock_fabric_nvml>")
  if(Ucx_FOUND)
    target_compile_definitions(nvlink_tests PRIVATE TUTTI_HAS_UCX)
  endif()
endif()
