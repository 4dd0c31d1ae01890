//go:build !race

package testkit

// Race tells that the race detector is on. It allocates, so counts of allocations mean nothing under it.
const Race = false
