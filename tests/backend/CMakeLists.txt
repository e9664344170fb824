heddle_add_test(cache SOURCES cache.c DEPENDS heddle heddle_cuda)
heddle_add_test(llvm_failure SOURCES llvm_failure.c LIBRARIES heddle_backend stdc++)
heddle_add_test(variants SOURCES variants.c ${PROJECT_SOURCE_DIR}/runtime/exec/trials.c
                LIBRARIES heddle_test_driver m)
heddle_add_test(rewrites SOURCES rewrites.c LIBRARIES heddle_test_driver)
heddle_add_test(unrolled SOURCES unrolled.c LIBRARIES heddle_test_driver DEPENDS heddle)
heddle_add_test(records SOURCES records.c LIBRARIES heddle_test_driver)

heddle_add_ptx(loops.ptx SOURCES loops.cu FLAGS -arch=compute_86)
heddle_add_test(loops SOURCES loops.c LIBRARIES heddle_test_driver USES loops.ptx)

heddle_add_ptx(race.ptx SOURCES race.cu FLAGS -arch=compute_86 -I${PROJECT_SOURCE_DIR}/bench/race)
heddle_add_test(code SOURCES code.c USES race.ptx loops.ptx DEPENDS heddle heddle_cuda)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  foreach(cpu sse4.2 avx2 avx2-gathers)
    heddle_add_command_test(loops_${cpu} COMMAND ${CMAKE_CURRENT_BINARY_DIR}/test_loops NEEDS_NVCC
                            DEPENDS test_backend_loops ENVIRONMENT HEDDLE_CPU=${cpu} UNSANITIZED)
  endforeach()
endif()
