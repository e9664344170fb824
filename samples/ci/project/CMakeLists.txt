# An ordinary CUDA project, which knows nothing of heddle.
cmake_minimum_required(VERSION 3.18)
project(histogram LANGUAGES CXX CUDA)
enable_testing()

add_executable(histogram histogram.cu)
set_target_properties(histogram PROPERTIES CUDA_ARCHITECTURES 86)
add_test(NAME histogram COMMAND histogram)
