// Package spill keeps long arrays in temporary files once a job no longer fits in memory.
//
// The files are mapped, so the arrays are ordinary slices and the same code serves both cases. The system
// may drop their pages at any time, so they never get a process killed. They must hold no pointers, and
// are fast only if they are read in order.
package spill

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"sync"
	"sync/atomic"
	"unsafe"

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

// Error is a failure to make or fill a temporary file. Make and Keep panic with it, and Catch turns it back.
type Error struct{ error }

func (e Error) Unwrap() error { return e.error }

func fail(err error) {
	if inner := new(*os.PathError); errors.As(err, inner) {
		err = (*inner).Err
	}
	panic(Error{fmt.Errorf("the job does not fit in memory, and a temporary file in %s cannot be written: %w; free some space, name another folder in TMPDIR, or raise --memory", folder(), err)})
}

// Catch is deferred by each goroutine that may spill. It stores an Error in *err.
func Catch(err *error) {
	cause := recover()
	if e, ours := cause.(Error); ours {
		*err = e
	} else if cause != nil {
		panic(cause)
	}
}

// newRegion claims the disk's blocks at once, as a full disk would later be a crash and not an error.
func (s *Space) newRegion(size int) *region {
	file, err := Create()
	if err != nil {
		fail(err)
	}
	r := &region{File: file}
	if err = allocate(file.File, size); err == nil {
		r.memory, err = mmap.MapRegion(file.File, size, mmap.RDWR, 0, 0)
	}
	if err != nil {
		file.Close()
		fail(err)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.regions[&r.memory[0]] = r
	return r
}

func bytesOf[T any](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(*new(T))))
}

// Make returns n zeros: in a file if s has spilled and they are not few, and otherwise in memory.
func Make[T any](s *Space, n int) []T {
	size := n * int(unsafe.Sizeof(*new(T)))
	if !s.Spilled() || size <= s.limit/1024 {
		return kernel.Large[T](n)
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&s.newRegion(size).memory[0])), n)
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

// Shelf puts arrays that are read together next to each other on the disk. Goroutines may share it.
type Shelf struct {
	mutex  sync.Mutex
	region *region
	used   int
	total  int
}

func (h *Shelf) claim(s *Space, size int) (*region, int) {
	const alignment, smallest, largest = 64, 1 << 20, 1 << 30
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.region == nil || h.used+size > len(h.region.memory) {
		h.region, h.used = s.newRegion(max(size, min(max(h.total/4, smallest), largest))), 0
	}
	at := h.used
	h.used, h.total = (at+size+alignment-1)&^(alignment-1), h.total+size
	return h.region, at
}

// Keep returns a copy of values that lies on the shelf. It lasts until s is closed.
func Keep[T any](s *Space, h *Shelf, values []T) []T {
	if len(values) == 0 {
		return values
	}
	r, at := h.claim(s, len(bytesOf(values)))
	if _, err := r.WriteAt(bytesOf(values), int64(at)); err != nil { // faster than a page fault for each page
		fail(err)
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&r.memory[at])), len(values))
}

// Each is kernel.Each for work that may spill. It passes an Error on to the calling goroutine.
func Each(threads, n int, work func(worker, i int)) {
	faults := make([]error, kernel.Threads(threads))
	kernel.Each(threads, n, func(worker, i int) {
		if fault := &faults[worker]; *fault == nil {
			defer Catch(fault)
			work(worker, i)
		}
	})
	if err := cmp.Or(faults...); err != nil {
		panic(err)
	}
}
