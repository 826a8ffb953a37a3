# These build within Tutti, and by themselves against an installed one:
#   cmake -S examples -B DIR -DCMAKE_PREFIX_PATH=PREFIX && cmake --build DIR
cmake_minimum_required(VERSION 3.22)
if(NOT TARGET Tutti::tutti)
  project(TuttiExamples C)
  find_package(Tutti REQUIRED)
endif()

foreach(example all_reduce moe)
  add_executable(${example}_example ${example}.c)
  target_link_libraries(${example}_example PRIVATE Tutti::tutti)
endforeach()

if(TUTTI_TESTS)
  add_subdirectory(tests)
endif()
