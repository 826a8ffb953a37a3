add_executable(all_reduce_example all_reduce.c)
target_link_libraries(all_reduce_example PRIVATE tutti)

if(TUTTI_TESTS)
  add_test(NAME examples.AllReduce COMMAND all_reduce_example)
  set_tests_properties(examples.AllReduce PROPERTIES
    ENVIRONMENT "TUTTI_BACKEND=host;NCCL_SOCKET_IFNAME=lo" PASS_REGULAR_EXPRESSION "^(rank . holds 10\n)+$")
endif()

add_executable(moe_example moe.c)
target_link_libraries(moe_example PRIVATE tutti)
if(TUTTI_TESTS)
  add_test(NAME examples.Moe COMMAND moe_example)
  set_tests_properties(examples.Moe PROPERTIES ENVIRONMENT "TUTTI_BACKEND=host;NCCL_SOCKET_IFNAME=lo"
                       PASS_REGULAR_EXPRESSION "^rank 0 holds 25 and 35\nrank 1 holds 15 and 10\n$")
endif()

if(TUTTI_TESTS AND TUTTI_HAS_HIP)
  add_executable(all_reduce_rccl_example all_reduce.c)
  target_link_libraries(all_reduce_rccl_example PRIVATE tutti_as_rccl)
  add_test(NAME examples.RcclFallsBackOnTheHost COMMAND all_reduce_rccl_example)
  set_tests_properties(examples.RcclFallsBackOnTheHost PROPERTIES
    ENVIRONMENT "HIP_VISIBLE_DEVICES=-1;NCCL_SOCKET_IFNAME=lo" PASS_REGULAR_EXPRESSION "^(rank . holds 10\n)+$")
endif()

add_executable(star_example star.cpp)
target_link_libraries(star_example PRIVATE tutti_sim)
if(TUTTI_TESTS AND TUTTI_HAS_SIMGRID)
  add_test(NAME examples.Star COMMAND star_example)
  set_tests_properties(examples.Star PROPERTIES PASS_REGULAR_EXPRESSION "^1 KiB: [1-9].* us\n1 MiB: [1-9].* us\n$")
endif()
