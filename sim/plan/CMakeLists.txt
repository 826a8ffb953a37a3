tutti_library(plan SOURCES roofline.cpp USES tutti_llm tutti_sim)
