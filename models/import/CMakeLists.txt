file(READ catalog.yaml catalog)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS catalog.yaml)
configure_file(catalog_text.hpp.in catalog_text.hpp @ONLY)

tutti_library(import
  SOURCES catalog.cpp detect.cpp draft.cpp draft_yaml.cpp files.cpp gpu_libraries.cpp gpu_links.cpp layers.cpp
          nccl_xml.cpp node.cpp pcie_layout.cpp smi_matrix.cpp
  USES tutti_models PkgConfig::PugiXml PkgConfig::Hwloc ${CMAKE_DL_LIBS})
target_include_directories(tutti_import PRIVATE ${PROJECT_BINARY_DIR})
target_compile_options(tutti_import PRIVATE -O1)

if(TUTTI_TESTS)
  add_library(mock_gpu_libraries MODULE tests/mock_gpu_libraries.cpp)
  tutti_tests(import SOURCES detect_test.cpp draft_test.cpp layers_test.cpp readers_test.cpp USES tutti_import)
  target_compile_definitions(import_tests PRIVATE
    TUTTI_MOCK_GPU_LIBRARIES="$<TARGET_FILE:mock_gpu_libraries>" TUTTI_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  add_dependencies(import_tests mock_gpu_libraries)
endif()
