tutti_library(tuning_table SOURCES envelope.cpp site.cpp table.cpp USES tutti_models)

tutti_library(tuning_files SOURCES csv_form.cpp files.cpp yaml_reader.cpp yaml_writer.cpp USES tutti_tuning_table)
target_compile_options(tutti_tuning_files PRIVATE -O1)
tutti_tests(tuning_files SOURCES files_test.cpp USES tutti_tuning_files)
