add_executable(guest_init EXCLUDE_FROM_ALL init.cpp)
strobo_warnings(guest_init)
target_compile_options(guest_init PRIVATE -O0 -g0)
# It starts sooner.
target_link_options(guest_init PRIVATE -static)

add_executable(guest_service EXCLUDE_FROM_ALL ../control/service.c)
target_compile_options(guest_service PRIVATE -O2 -g1 -fno-optimize-sibling-calls)

# What cross/arm64.sh runs.
if(CMAKE_CROSSCOMPILING)
  add_custom_target(guest)
  add_dependencies(guest guest_init guest_service strobo torture example_tiny_vm library_test platform_test unwind_test
                         sampling_shared subject_shared runtimes_features runtimes_runtime runtimes_traced
                         runtimes_traced_by_clang)
endif()
