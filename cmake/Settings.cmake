if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

# Under /usr/local, Tutti's libnccl.so.2 and nccl.h would take the place of NCCL's for every program.
set(TUTTI_OWN_PREFIX /opt/tutti)
if(CMAKE_INSTALL_PREFIX_INITIALIZED_TO_DEFAULT AND PROJECT_IS_TOP_LEVEL)
  set(CMAKE_INSTALL_PREFIX ${TUTTI_OWN_PREFIX} CACHE PATH "" FORCE)
endif()
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
option(CMAKE_UNITY_BUILD "Compile each target's sources together, which is twice as quick from scratch" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 16)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wpedantic;-Wshadow>")
if(TUTTI_WERROR)
  add_compile_options($<$<COMPILE_LANGUAGE:C,CXX>:-Werror> $<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings>)
endif()

# A build type for sanitizers: quick to compile, and with line numbers for their reports.
set(CMAKE_CXX_FLAGS_SANITIZE "-Og -g1")
if(TUTTI_SANITIZE)
  add_compile_options(
    "$<$<COMPILE_LANGUAGE:C,CXX>:-fsanitize=${TUTTI_SANITIZE};-fno-sanitize-recover=all;-fno-omit-frame-pointer>")
  add_link_options(-fsanitize=${TUTTI_SANITIZE})
endif()
if(TUTTI_SANITIZE MATCHES thread)
  # GCC warns of fences, which TSan ignores. Without Asio's, TSan sees the same and the warning can stay on.
  add_compile_definitions(BOOST_ASIO_DISABLE_FENCED_BLOCK)
endif()
