set(CMAKE_SYSTEM_PROCESSOR arm64)
set(zig_target aarch64)
set(conda_platform osx-arm64)
include(${CMAKE_CURRENT_LIST_DIR}/macos.cmake)
