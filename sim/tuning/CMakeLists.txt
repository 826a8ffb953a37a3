tutti_library(tuning_search SOURCES doubts.cpp reason.cpp search.cpp shortlist.cpp thresholds.cpp timings.cpp usual.cpp
              USES tutti_sim)
