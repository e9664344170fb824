# A sample that is one .cu or .py file is built and run by the tests of what it shows.
file(GLOB samples CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(sample ${samples})
  cmake_path(GET sample PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
