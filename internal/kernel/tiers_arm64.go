//go:build !purego

package kernel

// Every arm64 CPU has NEON.
func accelerated() []*Set { return []*Set{&setNEON} }
