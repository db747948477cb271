include(${STROBO_SYSTEM}/Targets.cmake)
