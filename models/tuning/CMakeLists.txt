tutti_library(tuning_table SOURCES table.cpp USES tutti_models)
