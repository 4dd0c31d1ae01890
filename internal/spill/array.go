package spill

import (
	"slices"
	"unsafe"

	"example.com/rarebit/internal/kernel"
)

// Make returns n zeros: in a file if s has spilled and they are not few, and otherwise in memory.
func Make[T any](s *Space, n int) ([]T, error) {
	size := n * sizeOf[T]()
	if !s.Spilled() || size <= s.limit/1024 {
		return kernel.Large[T](n), nil
	}
	r, err := s.newRegion(size)
	if err != nil {
		return nil, err
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&r.memory[0])), n), nil
}

// Map returns f of each item, in an array from Make.
func Map[A, B any](s *Space, items []A, f func(A) B) ([]B, error) {
	mapped, err := Make[B](s, len(items))
	if err != nil {
		return nil, err
	}
	for k := range mapped {
		mapped[k] = f(items[k])
	}
	return mapped, nil
}

// Pick returns the values at the given places, of which none occurs twice.
// They must not be changed, as a run of places is not copied.
func Pick[T any](s *Space, values []T, places []int32) ([]T, error) {
	n := len(places)
	isRun := n > 0 && int(places[n-1]-places[0]) == n-1 && slices.IsSorted(places)
	if isRun {
		return values[places[0]:][:n:n], nil
	}
	picked, err := Make[T](s, n)
	if err != nil {
		return nil, err
	}
	for k := range picked {
		picked[k] = values[places[k]]
	}
	return picked, nil
}

// Free removes the file of an array from Make, if it has one. What is freed soon is never written to the disk.
func Free[T any](s *Space, values []T) {
	if !s.Spilled() {
		return
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	start := (*byte)(unsafe.Pointer(unsafe.SliceData(values)))
	if r := s.regions[start]; r != nil {
		delete(s.regions, start)
		r.close()
	}
}

func bytesOf[T any](values []T) []byte {
	start := (*byte)(unsafe.Pointer(unsafe.SliceData(values)))
	return unsafe.Slice(start, len(values)*sizeOf[T]())
}

func sizeOf[T any]() int {
	var value T
	return int(unsafe.Sizeof(value))
}
