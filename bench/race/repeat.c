/* Launches one block of 32 threads and waits, many times over, so that Python's cost for a call
 * isn't counted. Both functions return the first status that isn't zero. */
#include <stddef.h>

typedef int cuda_launch(void *kernel, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                        unsigned shared_size, void *stream, void **arguments, void **extra);
typedef int opencl_launch(void *queue, void *kernel, unsigned dimensions, const size_t *offset,
                          const size_t *threads, const size_t *block, unsigned, void *, void *);

#pragma GCC visibility push(default)
int repeat_cuda(cuda_launch *launch, int (*synchronise)(void), void *kernel, int count);
int repeat_opencl(opencl_launch *launch, int (*finish)(void *), void *queue, void *kernel,
                  int count);
#pragma GCC visibility pop

int repeat_cuda(cuda_launch *launch, int (*synchronise)(void), void *kernel, int count) {
    int status = 0;
    while (status == 0 && count-- > 0)
        if ((status = launch(kernel, 1, 1, 1, 32, 1, 1, 0, NULL, NULL, NULL)) == 0)
            status = synchronise();
    return status;
}

int repeat_opencl(opencl_launch *launch, int (*finish)(void *), void *queue, void *kernel,
                  int count) {
    static const size_t threads[] = {32, 1, 1};
    int status = 0;
    while (status == 0 && count-- > 0)
        if ((status = launch(queue, kernel, 3, NULL, threads, threads, 0, NULL, NULL)) == 0)
            status = finish(queue);
    return status;
}
