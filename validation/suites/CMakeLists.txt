tutti_library(suites
  SOURCES blocks.cpp calls.cpp duel.cpp grid.cpp group.cpp matrix_product.cpp odd.cpp session.cpp setup.cpp suite.cpp
          summary.cpp windows.cpp
  USES tutti_validation)
target_compile_options(tutti_suites PRIVATE -O1)
