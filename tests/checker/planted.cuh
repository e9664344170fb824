// Programs of planted faults. With a fault's name, one runs that fault; with none, it runs the
// correct twin of each. A comment "BUG name" marks a line that reports must name.
#pragma once

#include <cstring>

#include "samples/check.cuh"

constexpr int WORDS = 1024;

struct Fault {
    const char *name;
    void (*run)(int *data, bool fixed); // `data` holds WORDS numbers from 1 up
};

template <void (*kernel)(int *, bool), int threads = 64> void launch(int *data, bool fixed) {
    kernel<<<1, threads>>>(data, fixed);
}

template <int count> int run_faults(const Fault (&faults)[count], const char *name) {
    int numbers[WORDS];
    for (int i = 0; i < WORDS; i++)
        numbers[i] = i + 1;
    for (const Fault &fault : faults) {
        if (name != nullptr && std::strcmp(name, fault.name) != 0)
            continue;
        int *data = nullptr;
        CHECK(cudaMalloc(&data, sizeof numbers));
        CHECK(cudaMemcpy(data, numbers, sizeof numbers, cudaMemcpyHostToDevice));
        fault.run(data, name == nullptr);
        CHECK(cudaGetLastError());
        CHECK(cudaFree(data));
    }
    return 0;
}
