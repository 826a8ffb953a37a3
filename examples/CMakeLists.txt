add_executable(all_reduce_example all_reduce.c)
target_link_libraries(all_reduce_example PRIVATE tutti)

if(TUTTI_TESTS)
  add_test(NAME examples.AllReduce COMMAND all_reduce_example)
  set_tests_properties(examples.AllReduce PROPERTIES
    ENVIRONMENT TUTTI_BACKEND=host PASS_REGULAR_EXPRESSION "^(rank . holds 10\n)+$")
endif()
