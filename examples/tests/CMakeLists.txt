set(on_host "TUTTI_BACKEND=host;NCCL_SOCKET_IFNAME=lo")
set(all_hold_ten "^(rank . holds 10\n)+$")

add_test(NAME examples.AllReduce COMMAND all_reduce_example)
set_tests_properties(examples.AllReduce PROPERTIES ENVIRONMENT "${on_host}" PASS_REGULAR_EXPRESSION "${all_hold_ten}")
add_test(NAME examples.Moe COMMAND moe_example)
set_tests_properties(examples.Moe PROPERTIES
  ENVIRONMENT "${on_host}" PASS_REGULAR_EXPRESSION "^rank 0 holds 25 and 35\nrank 1 holds 15 and 10\n$")

if(TUTTI_HAS_HIP)
  add_executable(all_reduce_rccl_example ../all_reduce.c)
  target_link_libraries(all_reduce_rccl_example PRIVATE tutti_as_rccl)
  add_test(NAME examples.RcclFallsBackOnTheHost COMMAND all_reduce_rccl_example)
  set_tests_properties(examples.RcclFallsBackOnTheHost PROPERTIES
    ENVIRONMENT "HIP_VISIBLE_DEVICES=-1;NCCL_SOCKET_IFNAME=lo" PASS_REGULAR_EXPRESSION "${all_hold_ten}")
endif()

if(TUTTI_HAS_SIMGRID)
  add_executable(star_example ../star.cpp) # It adds an algorithm, and so needs Tutti's own sources.
  target_link_libraries(star_example PRIVATE tutti_sim)
  add_test(NAME examples.Star COMMAND star_example)
  set_tests_properties(examples.Star PROPERTIES PASS_REGULAR_EXPRESSION "^1 KiB: [1-9].* us\n1 MiB: [1-9].* us\n$")

  add_test(NAME examples.AnInstalledTuttiWorksOutsideItsSources
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_installed.sh ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR})
  file(GLOB pages RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/*.md)
  foreach(page README.md ${pages} help)
    cmake_path(GET page STEM name)
    add_test(NAME docs.${name} COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/docs_test.py ${PROJECT_BINARY_DIR} ${page})
    set_tests_properties(docs.${name} PROPERTIES ENVIRONMENT "${on_host}" TIMEOUT 300)
  endforeach()
endif()
