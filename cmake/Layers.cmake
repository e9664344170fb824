# heddle_layer(FOLDER [LOWER_LAYER...]) makes the static library heddle_FOLDER from all C files below
# the current folder. A layer sees its own headers and those of the layers that it names, and no
# others, so a dependency in the wrong direction fails to compile.
function(heddle_layer folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
  add_library(heddle_${folder} STATIC ${sources})
  set(view ${PROJECT_BINARY_DIR}/layers/${folder})
  file(MAKE_DIRECTORY ${view})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${view}/${folder} SYMBOLIC)
  target_include_directories(heddle_${folder} PUBLIC ${view})
  list(TRANSFORM ARGN PREPEND heddle_)
  target_link_libraries(heddle_${folder} PUBLIC ${ARGN})
endfunction()
