heddle_add_test(queries SOURCES queries.c LIBRARIES heddle_nvml heddle_test_driver ${CMAKE_DL_LIBS})
