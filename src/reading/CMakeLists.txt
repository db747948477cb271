# A program that links these sees only the public header.
function(strobo_public_library target alias source)
  add_library(${target} STATIC ${source})
  add_library(${alias} ALIAS ${target})
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_compile_features(${target} PUBLIC cxx_std_20)
  strobo_warnings(${target})
  strobo_sanitize(${target})
  strobo_outside_process(${target})
endfunction()

strobo_public_library(strobo_reading strobo::profile recording.cpp)
target_link_libraries(strobo_reading PRIVATE strobo_export)

strobo_public_library(strobo_reading_symbols strobo::symbols symbolize.cpp)
target_link_libraries(strobo_reading_symbols PUBLIC strobo_reading PRIVATE strobo_symbols)
