tutti_library(plan SOURCES roofline.cpp USES tutti_llm tutti_sim)

target_sources(tutti_plan PRIVATE serving_engine.cpp serving_interconnect.cpp serving_layouts.cpp serving_plan.cpp serving_point.cpp
                                  serving_request.cpp serving_search.cpp)
