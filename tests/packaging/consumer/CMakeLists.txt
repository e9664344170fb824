# A project that asks for heddle, and whose programs then run without `heddle run`.
cmake_minimum_required(VERSION 3.20)
set(CMAKE_CUDA_ARCHITECTURES 86-real)
project(consumer LANGUAGES C CUDA)
enable_testing()

find_package(heddle 99 QUIET)
if(heddle_FOUND)
  message(FATAL_ERROR "heddle ${heddle_VERSION} passed for version 99")
endif()
find_package(heddle ${WANTED_VERSION} REQUIRED)

add_executable(driver ${SAMPLES}/vector-math/main.c)
target_link_libraries(driver PRIVATE heddle::cuda m)
add_test(NAME driver COMMAND driver ${SAMPLES}/vector-math/kernels.ptx)

add_executable(libraries libraries.cu)
target_link_libraries(libraries PRIVATE heddle::cudart heddle::cublas heddle::cublasLt heddle::cuda
                      heddle::nvml)
add_test(NAME libraries COMMAND libraries)
add_test(NAME checked COMMAND heddle::heddle run --check -- $<TARGET_FILE:libraries>)
