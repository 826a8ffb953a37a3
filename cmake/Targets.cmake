# A folder's static library, named tutti_<folder>.
function(tutti_library folder)
  cmake_parse_arguments(ARG "" "" "SOURCES;USES" ${ARGN})
  add_library(tutti_${folder} STATIC ${ARG_SOURCES})
  target_include_directories(tutti_${folder} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(tutti_${folder} PUBLIC ${ARG_USES})
endfunction()

# A folder's tests, as one program named <folder>_tests.
function(tutti_tests folder)
  if(NOT TUTTI_TESTS)
    return()
  endif()
  cmake_parse_arguments(ARG "" "" "SOURCES;USES" ${ARGN})
  list(TRANSFORM ARG_SOURCES PREPEND tests/)
  add_executable(${folder}_tests ${ARG_SOURCES})
  target_include_directories(${folder}_tests PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_options(${folder}_tests PRIVATE $<$<CONFIG:Release>:-O1>)
  target_link_libraries(${folder}_tests PRIVATE ${ARG_USES} GTest::gmock GTest::gtest_main)
  gtest_discover_tests(${folder}_tests TEST_PREFIX ${folder}. DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES
                       PROPERTIES TIMEOUT 300 ENVIRONMENT NCCL_SOCKET_IFNAME=lo
                                  ENVIRONMENT_MODIFICATION TUTTI_FLIGHT_DIR=set:${PROJECT_BINARY_DIR}/flight)
endfunction()

# All that `cmake --install` needs.
add_custom_target(installed)
# The command finds its library in ../lib, so no system's own name for that folder is used.
function(tutti_install target)
  install(TARGETS ${target} ${ARGN} RUNTIME DESTINATION bin LIBRARY DESTINATION lib)
  add_dependencies(installed ${target})
endfunction()

# A program for libFuzzer, named fuzz_<name>, in the build of scripts/fuzz. Other builds only compile its harness.
# WITH lists sources from libraries that are too large to build for it.
function(tutti_fuzzer name)
  cmake_parse_arguments(ARG "" "" "WITH;USES" ${ARGN})
  if(NOT TUTTI_TESTS)
    return()
  elseif(TUTTI_SANITIZE MATCHES fuzzer)
    add_executable(fuzz_${name} tests/fuzz_${name}.cpp ${ARG_WITH})
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz_${name} OBJECT tests/fuzz_${name}.cpp)
    target_compile_options(fuzz_${name} PRIVATE -O0)
  endif()
  set_target_properties(fuzz_${name} PROPERTIES UNITY_BUILD OFF)
  target_link_libraries(fuzz_${name} PRIVATE ${ARG_USES})
endfunction()
