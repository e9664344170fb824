# Each folder with a CMakeLists.txt is an area. Its test NAME is AREA/NAME to ctest, and the target
# test_AREA_NAME builds all that the test needs.

pkg_check_modules(CHECK REQUIRED IMPORTED_TARGET check)
find_program(HEDDLE_NVCC nvcc HINTS ENV CUDA_HOME PATHS /usr/local/cuda PATH_SUFFIXES bin)
if(HEDDLE_NVCC)
  file(REAL_PATH ${HEDDLE_NVCC} nvcc_path)
  cmake_path(GET nvcc_path PARENT_PATH nvcc_folder)
  find_path(HEDDLE_TOOLKIT_INCLUDE cuda.h HINTS ${nvcc_folder}/../include
            ${nvcc_folder}/../targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include)
endif()

add_custom_target(slow-tests)
include(common/Functions.cmake)
add_subdirectory(common)

file(GLOB areas CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
list(TRANSFORM areas REPLACE /CMakeLists.txt "")
list(REMOVE_ITEM areas common)
foreach(area ${areas})
  add_subdirectory(${area})
endforeach()
