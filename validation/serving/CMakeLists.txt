tutti_library(serving_scores SOURCES refit.cpp rows.cpp scoring.cpp USES tutti_fitting tutti_plan tutti_results)
target_compile_options(tutti_serving_scores PRIVATE -O1)
