strobo_test(format SOURCES format_test.cpp LINKS strobo_format rapidcheck)
