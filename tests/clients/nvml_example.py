"""Asks for the devices through NVIDIA's own binding, whose structures are the real library's."""

import os

import pynvml

os.environ.update(HEDDLE_DEVICES="2", HEDDLE_PROFILE="8.9")
pynvml.nvmlInit()
assert pynvml.nvmlDeviceGetCount() == 2
assert pynvml.nvmlSystemGetCudaDriverVersion() == 13000

device = pynvml.nvmlDeviceGetHandleByPciBusId("0000:02:00.0")
assert pynvml.nvmlDeviceGetIndex(device) == 1
assert pynvml.nvmlDeviceGetName(device).startswith("heddle")
assert pynvml.nvmlDeviceGetCudaComputeCapability(device) == (8, 9)
assert pynvml.nvmlDeviceGetPciInfo(device).busId == "00000000:02:00.0"
same = pynvml.nvmlDeviceGetHandleByUUID(pynvml.nvmlDeviceGetUUID(device))
assert pynvml.nvmlDeviceGetIndex(same) == 1
for version in None, pynvml.nvmlMemory_v2:
    memory = pynvml.nvmlDeviceGetMemoryInfo(device, version)
    assert memory.free == memory.total > memory.used == 0

try:
    pynvml.nvmlDeviceGetPowerUsage(device)
except pynvml.NVMLError_NotSupported:
    pynvml.nvmlShutdown()
else:
    raise AssertionError("heddle has no power to report")
