add_library(heddle_test STATIC suite.c process.c guards.c)
target_include_directories(heddle_test PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(heddle_test PUBLIC PkgConfig::CHECK m)
target_compile_definitions(heddle_test PUBLIC
  HEDDLE_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  HEDDLE_LIBRARY_DIR="${CMAKE_LIBRARY_OUTPUT_DIRECTORY}"
  HEDDLE_COMMAND="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/heddle")

add_library(heddle_test_driver STATIC driver.c)
target_link_libraries(heddle_test_driver PUBLIC heddle_test heddle_cuda)
