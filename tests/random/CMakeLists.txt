if(NOT TARGET heddle_test_driver)
  return()
endif()

heddle_add_test(finds SOURCES finds.c LIBRARIES heddle_test_driver)

heddle_add_test(direct SOURCES compare.c generator.c writer.c values.c accesses.c statements.c
                packed.c mailboxes.c
                LIBRARIES heddle_test_driver ${CMAKE_DL_LIBS} ENVIRONMENT RANDOM_COUNT=25)
target_compile_definitions(test_random_direct PRIVATE
  HOST_COMPILER="${CMAKE_C_COMPILER}" NVCC="${HEDDLE_NVCC}")

function(add_run name)
  heddle_add_command_test(${name} COMMAND ${CMAKE_CURRENT_BINARY_DIR}/test_direct
                          DEPENDS test_random_direct ${ARGN})
endfunction()

add_run(nvcc NEEDS_NVCC ENVIRONMENT RANDOM_NVCC=-O3 RANDOM_FIRST=100 RANDOM_COUNT=10)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_run(sse4.2 UNSANITIZED ENVIRONMENT HEDDLE_CPU=sse4.2 RANDOM_FIRST=200 RANDOM_COUNT=15)
  add_run(gathers UNSANITIZED ENVIRONMENT HEDDLE_CPU=avx2-gathers RANDOM_FIRST=400 RANDOM_COUNT=15)
endif()
add_run(variants UNSANITIZED ENVIRONMENT TEST_VARIANTS=1 RANDOM_FIRST=300 RANDOM_COUNT=10)
add_run(variants_long SLOW ENVIRONMENT TEST_VARIANTS=1 RANDOM_FIRST=20000 RANDOM_COUNT=2000)
add_run(direct_long SLOW ENVIRONMENT RANDOM_FIRST=10000 RANDOM_COUNT=8000)
add_run(nvcc_long SLOW NEEDS_NVCC ENVIRONMENT RANDOM_NVCC=-O3 RANDOM_FIRST=1000 RANDOM_COUNT=2000)
