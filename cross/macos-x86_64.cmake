set(CMAKE_SYSTEM_PROCESSOR x86_64)
set(zig_target x86_64)
set(conda_platform osx-64)
include(${CMAKE_CURRENT_LIST_DIR}/macos.cmake)
