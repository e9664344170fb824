/* Thrust and CUB on a million elements, against the standard library. */
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>
#include <thrust/unique.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <random>
#include <vector>

#include "tests/cudart/expect.cuh"

using Host = std::vector<int>;
using Device = thrust::device_vector<int>;

constexpr int COUNT = 1000003, RANGE = 1000;

static Host to_host(const Device &values, size_t count = COUNT) {
    Host copy(count);
    thrust::copy_n(values.begin(), count, copy.begin());
    return copy;
}

static int *raw(Device &values) {
    return values.data().get();
}

/* CUB's calls are made twice: to size their scratch memory, and to work. */
template <typename Call> static void with_scratch(Call call) {
    size_t size = 0;
    EXPECT_OK(call(nullptr, size));
    Device scratch(size / sizeof(int) + 1);
    EXPECT_OK(call(raw(scratch), size));
    EXPECT_OK(cudaDeviceSynchronize());
}

struct ByLastDigit {
    __host__ __device__ bool operator()(int a, int b) const {
        return a % 10 < b % 10;
    }
};

struct IsOdd {
    __host__ __device__ bool operator()(int value) const {
        return value % 2 != 0;
    }
};

static void radix_sort(Host keys) {
    for (int &key : keys)
        key = (key - RANGE / 2) * 4000037;
    Host order(COUNT);
    std::iota(order.begin(), order.end(), 0);
    Device keys_in(keys), order_in(order), keys_out(COUNT), order_out(COUNT);
    with_scratch([&](void *scratch, size_t &size) {
        return cub::DeviceRadixSort::SortPairs(scratch, size, raw(keys_in), raw(keys_out),
                                               raw(order_in), raw(order_out), COUNT);
    });
    std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return keys[a] < keys[b]; });
    std::sort(keys.begin(), keys.end());
    EXPECT(to_host(keys_out) == keys && to_host(order_out) == order);
}

static void merge_sort(Host values) {
    Device device(values);
    thrust::stable_sort(device.begin(), device.end(), ByLastDigit());
    std::stable_sort(values.begin(), values.end(), ByLastDigit());
    EXPECT(to_host(device) == values);
}

static void scan_and_reduce(Host values) {
    Device device(values), sums(COUNT);
    Host expected(COUNT);
    EXPECT(thrust::reduce(device.begin(), device.end()) ==
           std::reduce(values.begin(), values.end()));
    thrust::inclusive_scan(device.begin(), device.end(), sums.begin());
    std::inclusive_scan(values.begin(), values.end(), expected.begin());
    EXPECT(to_host(sums) == expected);
    with_scratch([&](void *scratch, size_t &size) {
        return cub::DeviceScan::ExclusiveSum(scratch, size, raw(device), raw(sums), COUNT);
    });
    std::exclusive_scan(values.begin(), values.end(), expected.begin(), 0);
    EXPECT(to_host(sums) == expected);
}

static void reduce_by_key_and_unique(Host values) {
    Host keys = values, distinct, expected;
    std::sort(keys.begin(), keys.end());
    std::map<int, int> totals;
    for (int i = 0; i < COUNT; i++)
        totals[keys[i]] += values[i];
    for (auto [key, total] : totals) {
        distinct.push_back(key);
        expected.push_back(total);
    }
    Device keys_in(keys), values_in(values), keys_out(COUNT), sums(COUNT);
    auto ends = thrust::reduce_by_key(keys_in.begin(), keys_in.end(), values_in.begin(),
                                      keys_out.begin(), sums.begin());
    EXPECT(to_host(keys_out, ends.first - keys_out.begin()) == distinct);
    EXPECT(to_host(sums, ends.second - sums.begin()) == expected);
    EXPECT(to_host(keys_in, thrust::unique(keys_in.begin(), keys_in.end()) - keys_in.begin()) ==
           distinct);
}

static void select(Host values) {
    Device device(values), selected(COUNT), count(1);
    with_scratch([&](void *scratch, size_t &size) {
        return cub::DeviceSelect::If(scratch, size, raw(device), raw(selected), raw(count), COUNT,
                                     IsOdd());
    });
    Host expected;
    std::copy_if(values.begin(), values.end(), std::back_inserter(expected), IsOdd());
    EXPECT(to_host(selected, count[0]) == expected);
}

static void histogram(Host values) {
    constexpr int BINS = 125;
    Device device(values), bins(BINS);
    with_scratch([&](void *scratch, size_t &size) {
        return cub::DeviceHistogram::HistogramEven(scratch, size, raw(device), raw(bins), BINS + 1,
                                                   0, RANGE, COUNT);
    });
    Host expected(BINS);
    for (int value : values)
        expected[value / (RANGE / BINS)]++;
    EXPECT(to_host(bins, BINS) == expected);
}

int main() {
    std::mt19937 random(4);
    Host values(COUNT);
    for (int &value : values)
        value = random() % RANGE;
    radix_sort(values);
    merge_sort(values);
    scan_and_reduce(values);
    reduce_by_key_and_unique(values);
    select(values);
    histogram(values);
}
