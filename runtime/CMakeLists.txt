# <cuda.h>, for the driver API's clients.
add_library(heddle_cuda_headers INTERFACE)
target_include_directories(heddle_cuda_headers INTERFACE driver/include)
