tutti_library(kernels SOURCES host.cpp)
# Kernels read one piece of memory as several types.
target_compile_options(tutti_kernels PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fno-strict-aliasing>)

if(TUTTI_HAS_CUDA)
  target_sources(tutti_kernels PRIVATE gpu.cu)
  target_compile_options(tutti_kernels PRIVATE
    "$<$<COMPILE_LANGUAGE:CUDA>:--threads=0;-Xcompiler=-fvisibility=hidden,-Wall,-Wextra>")
  set_target_properties(tutti_kernels PROPERTIES CUDA_STANDARD 17 CUDA_RUNTIME_LIBRARY None)
  target_link_libraries(tutti_kernels PUBLIC CUDA::cudart_static)
  target_compile_definitions(tutti_kernels PUBLIC TUTTI_HAS_CUDA)
endif()

tutti_tests(kernels SOURCES small_float_test.cpp USES tutti_kernels)

find_program(HIPCC hipcc)
if(TUTTI_TESTS AND HIPCC)
  add_test(NAME kernels.SourceIsValidHip
           COMMAND ${HIPCC} -std=c++20 --offload-arch=gfx90a -fsyntax-only -Wno-unused-command-line-argument
                   -I${PROJECT_SOURCE_DIR} -x hip ${CMAKE_CURRENT_SOURCE_DIR}/gpu.cu)
endif()
