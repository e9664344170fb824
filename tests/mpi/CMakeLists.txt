pkg_check_modules(OPEN_MPI ompi-c)
find_program(HEDDLE_MPIRUN NAMES mpirun.openmpi mpirun)
if(OPEN_MPI_FOUND AND HEDDLE_MPIRUN)
  heddle_add_cuda_program(heat SOURCES ${PROJECT_SOURCE_DIR}/samples/heat_mpi.cu
    FLAGS -O2 -gencode=arch=compute_86,code=compute_86 -cudart shared ${OPEN_MPI_CFLAGS}
          ${OPEN_MPI_LDFLAGS})
  heddle_add_test(ranks SOURCES ranks.c USES heat DEPENDS heddle heddle_cudart UNSANITIZED)
  target_compile_definitions(test_mpi_ranks PRIVATE MPIRUN="${HEDDLE_MPIRUN}")
else()
  heddle_add_command_test(ranks COMMAND sh -c "echo 'needs Open MPI' && exit 77")
endif()

heddle_add_test(one_rank SOURCES one_rank.c LIBRARIES heddle_test_driver DEPENDS heddle)
