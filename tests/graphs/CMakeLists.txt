heddle_add_ptx(grid_sync.ptx SOURCES grid_sync.cu FLAGS -arch=sm_86)
heddle_add_test(cooperative SOURCES cooperative.c LIBRARIES heddle_test_driver USES grid_sync.ptx)
