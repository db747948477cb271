add_executable(guest_init EXCLUDE_FROM_ALL init.cpp)
strobo_warnings(guest_init)
target_compile_options(guest_init PRIVATE -O0 -g0)
