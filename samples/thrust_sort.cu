/* Thrust sorts a million numbers and sums them, and the standard library checks both.
 *
 *     heddle nvcc samples/thrust_sort.cu -o thrust_sort && ./thrust_sort */
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/sort.h>

#include <algorithm>
#include <cstdio>
#include <numeric>
#include <random>
#include <vector>

int main() {
    std::vector<unsigned> expected(1000000), sorted(expected.size());
    std::generate(expected.begin(), expected.end(), std::mt19937(1));

    thrust::device_vector<unsigned> numbers(expected.begin(), expected.end());
    thrust::sort(numbers.begin(), numbers.end());
    unsigned sum = thrust::reduce(numbers.begin(), numbers.end());
    thrust::copy(numbers.begin(), numbers.end(), sorted.begin());

    std::sort(expected.begin(), expected.end());
    bool is_right =
        sorted == expected && sum == std::accumulate(expected.begin(), expected.end(), 0u);
    std::printf("median %u: %s\n", sorted[sorted.size() / 2], is_right ? "passed" : "FAILED");
    return !is_right;
}
