strobo_library(import SOURCES folded.cpp import.cpp pprof.cpp LINKS strobo_profile)
target_link_libraries(strobo_import PRIVATE strobo_protozero)
