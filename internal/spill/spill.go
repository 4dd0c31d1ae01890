// Package spill keeps long arrays in temporary files once a job no longer fits in memory.
//
// The files are mapped, so the arrays are ordinary slices and the same code serves both cases. The system
// may drop their pages at any time, so they never get a process killed. They must hold no pointers, and
// are fast only if they are read in order.
package spill

import (
	"cmp"
	"errors"
	"math"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"example.com/rarebit/internal/fault"
	"example.com/rarebit/internal/kernel"
	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/edsrzf/mmap-go"
)

// Space is the memory that a job may use, and the files that it has spilled to. A nil Space has no limit.
type Space struct {
	limit   int
	spilled atomic.Bool
	trimmed atomic.Int64 // when Trim last looked
	stop    chan struct{}

	mutex   sync.Mutex
	regions map[*byte]*region
}

// Unlimited is the largest limit.
const Unlimited = math.MaxInt / 2

// region is one temporary file.
type region struct {
	*File
	memory mmap.MMap
}

// New returns a space of limit bytes. Zero selects three quarters of what the machine or container allows.
func New(limit int) *Space {
	if limit <= 0 {
		machine, _ := memlimit.FromSystem() // zero if it is unknown
		container, _ := memlimit.FromCgroup()
		limit = int(min(cmp.Or(machine, Unlimited), cmp.Or(container, Unlimited), Unlimited) / 4 * 3)
	}
	return &Space{limit: limit, regions: map[*byte]*region{}, stop: make(chan struct{})}
}

// Limit is the bytes of memory that the job may use.
func (s *Space) Limit() int {
	if s == nil {
		return Unlimited
	}
	return s.limit
}

// Spill makes later arrays go to the disk.
func (s *Space) Spill() {
	if !s.spilled.Swap(true) {
		go s.watch()
	}
}

// Spilled reports whether Spill was called.
func (s *Space) Spilled() bool { return s != nil && s.spilled.Load() }

// Close removes the files. Their arrays must not be used afterwards.
func (s *Space) Close() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	close(s.stop)
	for _, r := range s.regions {
		r.close()
	}
	clear(s.regions)
}

func (r *region) close() {
	_ = r.memory.Unmap() // it fails only for what is not mapped
	r.Close()
}

func unwritable(err error) error {
	if inner, isPath := errors.AsType[*os.PathError](err); isPath {
		err = inner.Err
	}
	return fault.Of(fault.ErrTemporaryFile, "the job does not fit in memory, and a temporary file in %s cannot be written: %w; "+
		"free some space, name another folder in TMPDIR, or raise {Memory}", folder(), err)
}

// newRegion claims the disk's blocks at once, as a full disk would later be a crash and not an error.
func (s *Space) newRegion(size int) (*region, error) {
	file, err := Create()
	if err != nil {
		return nil, unwritable(err)
	}
	r := &region{File: file}
	err = allocate(file.File, size)
	if err == nil {
		r.memory, err = mmap.MapRegion(file.File, size, mmap.RDWR, 0, 0)
	}
	if err != nil {
		file.Close()
		return nil, unwritable(err)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.regions[&r.memory[0]] = r
	return r, nil
}

func bytesOf[T any](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(*new(T))))
}

// Make returns n zeros: in a file if s has spilled and they are not few, and otherwise in memory.
func Make[T any](s *Space, n int) ([]T, error) {
	size := n * int(unsafe.Sizeof(*new(T)))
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
	for k := range mapped {
		mapped[k] = f(items[k])
	}
	return mapped, err
}

// Pick returns the values at the given places. They must not be changed, as a run of places is not copied.
func Pick[T any](s *Space, values []T, places []int32) ([]T, error) {
	n := len(places)
	if n > 0 && int(places[n-1]-places[0]) == n-1 && slices.IsSorted(places) {
		return values[places[0]:][:n:n], nil
	}
	picked, err := Make[T](s, n)
	for k := range picked {
		picked[k] = values[places[k]]
	}
	return picked, err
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
