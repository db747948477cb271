# `./dev package` runs these tests, which build the programs themselves. This target only shows them to the linter.
add_library(package_programs OBJECT EXCLUDE_FROM_ALL reader.cpp unaware.c)
strobo_own_code(package_programs)
