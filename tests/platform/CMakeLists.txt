strobo_test(platform SOURCES platform_test.cpp LINKS strobo_platform strobo_test_support)
strobo_outside_process(platform_test)

add_library(platform_plugin MODULE ../sampling/plugin.c)
target_compile_definitions(platform_test PRIVATE PLUGIN="$<TARGET_FILE:platform_plugin>")
add_dependencies(platform_test platform_plugin)
