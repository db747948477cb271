# Compiles each folder in STROBO_FOLDERS_AS_ONE as one file, which takes a fifth of the time and makes larger code.
if(NOT PROJECT_IS_TOP_LEVEL AND NOT DEFINED STROBO_FOLDERS_AS_ONE)
  set(STROBO_FOLDERS_AS_ONE format unwind platform recorder library)
endif()

# These have private names that another file of their folder has too, or a test looks for them in the linker's map.
set(strobo_compiled_alone control.cpp dwarf_expression.cpp linux/heap_calls.cpp runtimes.cpp save_request.cpp
                          suspension/watcher.cpp)

foreach(folder IN LISTS STROBO_FOLDERS_AS_ONE)
  set(target strobo_${folder})
  strobo_compile_together(${target})
  target_compile_options(${target} PRIVATE -Wno-shadow)
  get_target_property(place ${target} SOURCE_DIR)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    # A file with options of its own would be left out.
    set_property(SOURCE ${place}/${source} TARGET_DIRECTORY ${target} PROPERTY COMPILE_OPTIONS)
    if(source IN_LIST strobo_compiled_alone)
      set_property(SOURCE ${place}/${source} TARGET_DIRECTORY ${target} PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
    endif()
  endforeach()
endforeach()
