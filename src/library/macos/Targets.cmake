set_target_properties(strobo_shared PROPERTIES SOVERSION 1)
target_link_options(strobo_shared PRIVATE LINKER:-dead_strip)
# libc++ takes many steps to make a large table of atomics.
target_compile_options(strobo_library PRIVATE -fconstexpr-steps=20000000)
