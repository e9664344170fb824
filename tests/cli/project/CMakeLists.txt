# As projects write it: machine code alone, and the static runtime.
cmake_minimum_required(VERSION 3.24)
set(CMAKE_CUDA_ARCHITECTURES native)
project(square LANGUAGES CXX CUDA)
find_package(CUDAToolkit REQUIRED)
enable_testing()

add_executable(native square.cu)
add_test(NAME native COMMAND native)

add_executable(real square.cu)
set_target_properties(real PROPERTIES CUDA_ARCHITECTURES 86-real CUDA_SEPARABLE_COMPILATION ON)
target_link_libraries(real PRIVATE CUDA::cudart_static)
add_test(NAME real COMMAND real)
