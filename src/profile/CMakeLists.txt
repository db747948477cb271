find_package(fmt REQUIRED GLOBAL)
find_package(ZLIB REQUIRED GLOBAL)
find_package(zstd REQUIRED GLOBAL)
find_path(RAPIDJSON_INCLUDE_DIR rapidjson/writer.h REQUIRED)

strobo_library(profile SOURCES file_layout.cpp recording_writer.cpp text.cpp
               LINKS strobo_format fmt::fmt ZLIB::ZLIB zstd::libzstd_shared)
target_include_directories(strobo_profile SYSTEM PUBLIC ${RAPIDJSON_INCLUDE_DIR})
