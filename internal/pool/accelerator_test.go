package pool

import "testing"

func TestWhatIsAnAccelerator(t *testing.T) {
	type answer struct{ card, named bool }
	for want, texts := range map[answer][]string{
		{true, true}: {
			"nvidia.com/gpu", "nvidia.com/gpu.shared", "nvidia.com/mig-1g.10gb", "nvidia.com/a100", "amd.com/gpu", "habana.ai/gaudi", "google.com/tpu",
			"aws.amazon.com/neuroncore", "huawei.com/Ascend910B", "cambricon.com/mlu", "hygon.com/dcu", "volcano.sh/vgpu-number", "gpu.intel.com/xe",
		},
		{false, true}:  {"nvidia.com/gpumem", "volcano.sh/vgpu-memory", "requests.nvidia.com/gpu=2", "{'GPU': 1.0}", "GPUS_ALL_REGIONS", "linux-x64-l4-runner", "gres/gpu=4"},
		{false, false}: {"cpu", "memory", "nvidia.com/rdma_shared_device_a", "gpu.intel.com/millicores", "hugepages-2Mi", "linux-x64-large", "CPU cores"},
	} {
		for _, text := range texts {
			if got := (answer{IsAccelerator(text), NamesAccelerator(text)}); got != want {
				t.Errorf("%s: got %+v, want %+v", text, got, want)
			}
		}
	}
}
