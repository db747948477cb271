strobo_test(export SOURCES export_test.cpp timeline_test.cpp LINKS strobo_export strobo_recording_maker)
