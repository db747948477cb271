find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)

# Every file, since a claim counts only if its test is run.
file(GLOB files CONFIGURE_DEPENDS *_test.py)
foreach(file ${files})
  cmake_path(GET file STEM module)
  add_test(NAME docs.${module} COMMAND Python3::Interpreter -m unittest -v tests.docs.${module}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(docs.${module} PROPERTIES LABELS docs TIMEOUT 300 ENVIRONMENT STROBO_BUILD=${PROJECT_BINARY_DIR}
                                                 SKIP_REGULAR_EXPRESSION "OK \\(skipped")
endforeach()
