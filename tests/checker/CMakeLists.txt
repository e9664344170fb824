set(flags -g -lineinfo -cudart shared -arch=compute_86 -code=compute_86)
heddle_add_cuda_program(planted_bugs SOURCES ${PROJECT_SOURCE_DIR}/samples/planted_bugs.cu FLAGS ${flags})
heddle_add_cuda_program(patterns SOURCES patterns.cu FLAGS ${flags})
heddle_add_test(reports SOURCES reports.c USES planted_bugs patterns DEPENDS heddle heddle_cudart)
