# The tests that walk PE code as it runs. Those that step need GCC's or Clang's assembly.

strobo_test(unwind SOURCES windows/walker_test.cpp x86_64/pe_test.cpp x86_64/transfer.cpp LINKS strobo_unwind)
strobo_outside_process(unwind_test)

foreach(level 0 2)
  add_library(gcc_o${level} MODULE images/program.c images/pe.s)
  set_target_properties(gcc_o${level} PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${image_folder})
  target_compile_options(gcc_o${level} PRIVATE -O${level} -g0)
  add_dependencies(unwind_test gcc_o${level})
endforeach()
set_source_files_properties(images/pe.s PROPERTIES LANGUAGE C COMPILE_OPTIONS "-x;assembler")
