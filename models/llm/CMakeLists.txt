tutti_library(llm SOURCES catalog.cpp config.cpp config_fields.cpp gpu.cpp model.cpp quantisation.cpp
              USES tutti_models nlohmann_json::nlohmann_json)
target_compile_options(tutti_llm PRIVATE -O1)

tutti_tests(llm SOURCES config_test.cpp gpu_test.cpp USES tutti_llm)
if(TUTTI_TESTS)
  target_compile_definitions(llm_tests PRIVATE TUTTI_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
endif()
