tutti_library(token_bench SOURCES own_mover.cpp packing_mover.cpp token_bench.cpp token_data.cpp
              USES tutti_validation)
