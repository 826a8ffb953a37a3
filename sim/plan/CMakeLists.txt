tutti_library(plan SOURCES roofline.cpp USES tutti_llm tutti_sim)
target_sources(tutti_plan PRIVATE training_layout.cpp training_plan.cpp training_search.cpp training_step.cpp)
if(TUTTI_HAS_SIMGRID)
  tutti_tests(training SOURCES training_test.cpp USES tutti_plan)
endif()

target_sources(tutti_plan PRIVATE serving_engine.cpp serving_interconnect.cpp serving_layouts.cpp serving_plan.cpp
                                  serving_point.cpp serving_request.cpp serving_search.cpp)
if(TUTTI_HAS_SIMGRID)
  tutti_tests(serving SOURCES roofline_test.cpp serving_test.cpp USES tutti_plan)
endif()
