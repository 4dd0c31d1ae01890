package kernel

import "unsafe"

// Large returns n zeros, on huge pages if they fill some and the system offers them. That saves a
// page fault for every 4 KiB on first use, and many address translations afterwards.
func Large[T any](n int) []T {
	const hugePage = 2 << 20
	values := make([]T, n)
	if n > 0 && n*int(unsafe.Sizeof(values[0])) >= 2*hugePage {
		memory := unsafe.Slice((*byte)(unsafe.Pointer(&values[0])), n*int(unsafe.Sizeof(values[0])))
		memory = memory[-uintptr(unsafe.Pointer(&memory[0]))%hugePage:]
		adviseHugePages(memory[:len(memory)&^(hugePage-1)])
	}
	return values
}
