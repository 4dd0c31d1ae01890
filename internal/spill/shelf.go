package spill

import (
	"sync"
	"unsafe"
)

// Shelf puts arrays that are read together next to each other on the disk. Goroutines may share it.
type Shelf struct {
	mutex  sync.Mutex
	region *region
	used   int
	total  int
}

// claim reserves size bytes. A new region is a quarter of what the shelf holds, so there are few files.
func (h *Shelf) claim(s *Space, size int) (r *region, at int, err error) {
	const alignment, smallest, largest = 64, 1 << 20, 1 << 30
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.region == nil || h.used+size > len(h.region.memory) {
		growth := min(max(h.total/4, smallest), largest)
		h.region, err = s.newRegion(max(size, growth))
		if err != nil {
			return nil, 0, err
		}
		h.used = 0
	}
	at = h.used
	h.used = (at + size + alignment - 1) &^ (alignment - 1)
	h.total += size
	return h.region, at, nil
}

// Move replaces *values by a copy that lies on the shelf. That lasts until s is closed.
func Move[T any](s *Space, h *Shelf, values *[]T) error {
	data := bytesOf(*values)
	if len(data) == 0 {
		*values = nil
		return nil
	}
	r, at, err := h.claim(s, len(data))
	if err != nil {
		return err
	}
	if _, err := r.WriteAt(data, int64(at)); err != nil { // faster than a page fault for each page
		return unwritable(err)
	}
	*values = unsafe.Slice((*T)(unsafe.Pointer(&r.memory[at])), len(*values))
	return nil
}
