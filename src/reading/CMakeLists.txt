# A program that links these sees only the public header.
function(strobo_public_library target alias source)
  add_library(${target} STATIC ${source})
  add_library(${alias} ALIAS ${target})
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_compile_features(${target} PUBLIC cxx_std_20)
  strobo_warnings(${target})
  strobo_sanitize(${target})
  strobo_outside_process(${target})
  strobo_for_shared_library(${target})
endfunction()

strobo_public_library(strobo_reading strobo::profile recording.cpp)
target_link_libraries(strobo_reading PRIVATE strobo_export)

strobo_public_library(strobo_reading_symbols strobo::symbols symbolize.cpp)
target_link_libraries(strobo_reading_symbols PUBLIC strobo_reading PRIVATE strobo_symbols)

# What is installed: both as one library, which keeps LLVM and the rest to itself.
if(STROBO_SYSTEM STREQUAL "linux" AND STROBO_INSTALL AND NOT CMAKE_CROSSCOMPILING)
  add_library(strobo_reading_shared SHARED $<TARGET_OBJECTS:strobo_reading> $<TARGET_OBJECTS:strobo_reading_symbols>)
  target_link_libraries(strobo_reading_shared PRIVATE strobo_export strobo_symbols)
  target_compile_features(strobo_reading_shared INTERFACE cxx_std_20)
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  target_link_options(strobo_reading_shared PRIVATE LINKER:-z,defs,--as-needed,--version-script=${exports})
  set_target_properties(strobo_reading_shared PROPERTIES OUTPUT_NAME strobo-profile EXPORT_NAME profile SOVERSION 1
                        LINK_DEPENDS ${exports} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
endif()
