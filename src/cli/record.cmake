target_sources(strobo PRIVATE record.cpp doctor.cpp)
