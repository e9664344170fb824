heddle_layer(backend ir)

include(${PROJECT_SOURCE_DIR}/cmake/StaticLLVM.cmake)
target_include_directories(heddle_backend SYSTEM PRIVATE ${LLVM_INCLUDE_FOLDER})
target_link_libraries(heddle_backend PRIVATE ${LLVM_LINK_FLAGS} Threads::Threads)
set_target_properties(heddle_backend PROPERTIES LINKER_LANGUAGE CXX)
target_link_options(heddle_backend INTERFACE # for llvm_memory.c
                    LINKER:--wrap=_ZNK4llvm12MemoryBuffer15getMemBufferRefEv)
