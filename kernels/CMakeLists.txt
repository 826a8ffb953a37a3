file(GLOB host_sources CONFIGURE_DEPENDS *.cpp)
file(GLOB gpu_sources CONFIGURE_DEPENDS *.cu)

tutti_library(kernels_host SOURCES ${host_sources})
# Kernels read one piece of memory as several types.
target_compile_options(tutti_kernels_host PRIVATE -fno-strict-aliasing)
set_target_properties(tutti_kernels_host PROPERTIES UNITY_BUILD OFF)

if(TUTTI_HAS_HIP)
  tutti_hip_objects(hip_objects ${gpu_sources})
  tutti_library(kernels_hip SOURCES ${hip_objects} USES tutti_hip)
  set_target_properties(tutti_kernels_hip PROPERTIES LINKER_LANGUAGE CXX)
endif()

if(TUTTI_HAS_CUDA)
  tutti_library(kernels_cuda SOURCES ${gpu_sources} USES tutti_cuda)
  target_compile_options(tutti_kernels_cuda PRIVATE --threads=0 -Xcompiler=-fvisibility=hidden,-Wall,-Wextra)
  set_target_properties(tutti_kernels_cuda PROPERTIES CUDA_STANDARD 17 CUDA_RUNTIME_LIBRARY None)
endif()

# The host's kernels, with the headers and runtime library of the GPU platform that libtutti.so is built for.
add_library(tutti_kernels INTERFACE)
target_link_libraries(tutti_kernels INTERFACE tutti_kernels_host $<TARGET_NAME_IF_EXISTS:tutti_${TUTTI_GPU_PLATFORM}>)

file(GLOB tests RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/tests CONFIGURE_DEPENDS tests/*.cpp)
tutti_tests(kernels SOURCES ${tests} USES tutti_kernels_host)
