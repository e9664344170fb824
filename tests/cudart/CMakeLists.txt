pkg_check_modules(COMPRESSORS REQUIRED IMPORTED_TARGET libzstd liblz4)
heddle_add_test(images SOURCES images.c LIBRARIES heddle_frontend PkgConfig::COMPRESSORS)

heddle_add_test(memory SOURCES memory.c calls.c LIBRARIES heddle_cudart)
heddle_add_test(memory12 SOURCES memory.c calls.c LIBRARIES heddle_cudart12)
heddle_add_test(launches SOURCES launches.c calls.c LIBRARIES heddle_cudart Threads::Threads
                DEPENDS heddle_cuda)

set(libraries ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
heddle_add_command_test(abi NEEDS_NVCC DEPENDS heddle_cudart heddle_cudart12
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/compare_abi.sh ${CMAKE_C_COMPILER} ${HEDDLE_TOOLKIT_INCLUDE}
          ${libraries})

