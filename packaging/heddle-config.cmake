# find_package(heddle). Its targets are listed in share/doc/heddle/docs/install.md.

function(_heddle_import_library name file)
  if(NOT TARGET heddle::${name})
    add_library(heddle::${name} SHARED IMPORTED)
    set_target_properties(heddle::${name} PROPERTIES IMPORTED_SONAME ${file}
                          IMPORTED_LOCATION "${prefix}/lib/heddle/${file}" ${ARGN})
    # The older kind of search path wins over a toolkit on the user's LD_LIBRARY_PATH.
    target_link_options(heddle::${name} INTERFACE "$<HOST_LINK:LINKER:--disable-new-dtags>")
  endif()
endfunction()

function(_heddle_import)
  get_filename_component(prefix "${CMAKE_CURRENT_LIST_FILE}" REALPATH)
  get_filename_component(prefix "${prefix}/../../../.." ABSOLUTE)

  if(NOT TARGET heddle::heddle)
    add_executable(heddle::heddle IMPORTED)
    set_target_properties(heddle::heddle PROPERTIES IMPORTED_LOCATION "${prefix}/bin/heddle")
  endif()

  # A CUDA source has the toolkit's headers, which these must not hide.
  set(headers INTERFACE_INCLUDE_DIRECTORIES
      "$<$<NOT:$<COMPILE_LANGUAGE:CUDA>>:${prefix}/include/heddle>")
  _heddle_import_library(cuda libcuda.so.1 ${headers})
  _heddle_import_library(nvml libnvidia-ml.so.1 ${headers})

  # With -lineinfo even a build for machine code alone carries its PTX.
  set(keep_ptx INTERFACE_COMPILE_OPTIONS "$<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:-lineinfo>")

  # CUDA 12 and 13 differ in ABI. So the names without a number follow the project's toolkit, and
  # don't exist if it has none.
  string(REGEX MATCH "[0-9]+" toolkit "${CUDAToolkit_VERSION} ${CMAKE_CUDA_COMPILER_TOOLKIT_VERSION}")
  if(NOT toolkit AND CMAKE_CUDA_COMPILER_ID STREQUAL "NVIDIA")
    string(REGEX MATCH "[0-9]+" toolkit "${CMAKE_CUDA_COMPILER_VERSION}")
  endif()
  foreach(major 12 13)
    set(suffix_of_toolkit ${major})
    if(major EQUAL toolkit)
      set(suffix_of_toolkit "")
    endif()
    foreach(suffix ${major} "${suffix_of_toolkit}")
      _heddle_import_library(cudart${suffix} libcudart.so.${major} ${keep_ptx})
      _heddle_import_library(cublas${suffix} libcublas.so.${major})
      _heddle_import_library(cublasLt${suffix} libcublasLt.so.${major})
    endforeach()
  endforeach()
endfunction()

_heddle_import()
