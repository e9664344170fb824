set(flags -g -lineinfo -cudart shared)
set(sm_86 ${flags} -arch=compute_86 -code=compute_86)
heddle_add_cuda_program(planted_bugs SOURCES ${PROJECT_SOURCE_DIR}/samples/planted_bugs.cu FLAGS ${sm_86})
heddle_add_cuda_program(patterns SOURCES patterns.cu FLAGS ${sm_86})
heddle_add_test(reports SOURCES reports.c bugs.c USES planted_bugs patterns DEPENDS heddle heddle_cudart)

heddle_add_cuda_program(instructions SOURCES instructions.cu FLAGS ${flags} -arch=compute_90 -code=compute_90)
heddle_add_cuda_program(resources SOURCES resources.cu DEPENDS heddle_cuda
  FLAGS ${sm_86} -L${CMAKE_LIBRARY_OUTPUT_DIRECTORY} -lcuda)
heddle_add_test(features SOURCES features.c bugs.c USES instructions resources DEPENDS heddle heddle_cudart)
