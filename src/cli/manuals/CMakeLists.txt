add_library(strobo_manuals STATIC bash.cpp fish.cpp man.cpp manuals.cpp zsh.cpp)
strobo_own_code(strobo_manuals)
strobo_compile_together(strobo_manuals)
target_compile_options(strobo_manuals PRIVATE -O0 -g0)  # It runs only in the build.
target_compile_definitions(strobo_manuals PRIVATE STROBO_VERSION="${PROJECT_VERSION}")

# strobo_share(TARGET FOLDER PROGRAM [ARGUMENT...]) fills FOLDER, laid out as /usr/share, in the default build. The
# program is given a template and the file to write.
function(strobo_share target folder program)
  set(templates man.1 bash.sh zsh.zsh fish.fish)
  set(outputs man/man1/strobo.1 bash-completion/completions/strobo zsh/site-functions/_strobo
              fish/vendor_completions.d/strobo.fish)
  list(TRANSFORM templates PREPEND ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/templates/)
  list(TRANSFORM outputs PREPEND ${folder}/)
  foreach(template output IN ZIP_LISTS templates outputs)
    cmake_path(GET output PARENT_PATH parent)
    add_custom_command(OUTPUT ${output} DEPENDS ${program} ${template} VERBATIM
                       COMMAND ${CMAKE_COMMAND} -E make_directory ${parent}
                       COMMAND ${program} ${ARGN} ${template} ${output})
  endforeach()
  add_custom_target(${target} ALL DEPENDS ${outputs})
endfunction()
