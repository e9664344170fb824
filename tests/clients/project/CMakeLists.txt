# A user's project, which knows nothing of heddle.
cmake_minimum_required(VERSION 3.24)
project(client LANGUAGES CXX CUDA)
find_package(CUDAToolkit REQUIRED)
enable_testing()
include_directories(../../..)

add_executable(portable ../portable.cu)
target_link_libraries(portable CUDA::cudart_static)
add_test(NAME portable COMMAND portable)

add_executable(units ../../cudart/units_main.cu ../../cudart/units_other.cu)
set_target_properties(units PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
add_test(NAME units COMMAND units)
