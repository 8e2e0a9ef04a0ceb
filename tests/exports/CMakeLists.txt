jitscope_tests(exports LINK jitscope_exports)
target_sources(test_exports PRIVATE ../formats/samples.cpp ../scopes/sketch.cpp)
