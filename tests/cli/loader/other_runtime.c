/* Stands for NVIDIA's libcudart.so.13, and tells itself from heddle's by its version. */
int cudaRuntimeGetVersion(int *version) {
    *version = 1;
    return 0;
}
