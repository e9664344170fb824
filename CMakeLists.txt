cmake_minimum_required(VERSION 3.20)
project(heddle VERSION 0.1.0 LANGUAGES C CXX)

include(cmake/Settings.cmake)

# In order of dependency.
foreach(folder support ir frontend backend runtime blas cli samples bench tests)
  if(EXISTS ${PROJECT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  endif()
endforeach()
