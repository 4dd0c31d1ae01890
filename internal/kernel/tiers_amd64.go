//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

func accelerated() []*Set {
	x86 := &cpu.X86
	switch {
	case !x86.HasAVX2 || !x86.HasFMA || !x86.HasBMI1 || !x86.HasBMI2:
		return nil
	case x86.HasAVX512F && x86.HasAVX512BW && x86.HasAVX512DQ && x86.HasAVX512VL:
		if x86.HasAVX512BF16 {
			native := setAVX512
			native.Name = "AVX512-BF16"
			native.pairs = native.nativePairs
			native.pairsPay = !x86.HasAMXTile // Intel's CPUs with AMX run VDPBF16PS no faster than two FMAs
			return []*Set{&native, &setAVX512, &setAVX2}
		}
		return []*Set{&setAVX512, &setAVX2}
	}
	return []*Set{&setAVX2}
}
