heddle_add_ptx(lines.ptx SOURCES kernels.cu FLAGS -lineinfo -arch=compute_86)
heddle_add_ptx(debug.ptx SOURCES kernels.cu FLAGS -G -arch=compute_86)
heddle_add_ptx(plain.ptx SOURCES kernels.cu FLAGS -arch=compute_86)

heddle_add_test(places SOURCES places.c LIBRARIES heddle_test_driver USES lines.ptx plain.ptx)
heddle_add_test(tools SOURCES tools.c USES lines.ptx debug.ptx DEPENDS heddle heddle_cuda UNSANITIZED)
