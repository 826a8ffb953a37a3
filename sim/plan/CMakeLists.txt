tutti_library(plan
  SOURCES communication.cpp roofline.cpp serving_engine.cpp serving_interconnect.cpp serving_layouts.cpp
          serving_plan.cpp serving_point.cpp serving_request.cpp serving_search.cpp training_layout.cpp
          training_plan.cpp training_search.cpp training_step.cpp
  USES tutti_llm tutti_sim)
if(TUTTI_HAS_SIMGRID)
  tutti_tests(plan SOURCES communication_test.cpp roofline_test.cpp serving_test.cpp training_test.cpp USES tutti_plan)
endif()
