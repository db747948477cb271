strobo_test(import SOURCES import_test.cpp LINKS strobo_import strobo_export strobo_recording_maker)
strobo_fuzzer(import SOURCES import_fuzzer.cpp LINKS strobo_import strobo_export)
