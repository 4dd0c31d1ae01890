package spill

import (
	"bytes"
	"os"
	"strconv"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

func allocate(file *os.File, size int) error {
	for {
		switch err := unix.Fallocate(int(file.Fd()), 0, 0, int64(size)); err {
		case unix.EINTR:
		case unix.EOPNOTSUPP:
			return fill(file, size)
		default:
			return err
		}
	}
}

// Fetch starts to read the pages of a spilled array. Scattered ones then arrive together, and without their neighbours.
func Fetch[T any](values []T) {
	if len(values) > 0 {
		start := uintptr(unsafe.Pointer(&values[0]))
		within := start % uintptr(os.Getpagesize())
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, start-within, within+uintptr(len(bytesOf(values))), unix.MADV_WILLNEED) // a refusal only costs speed
	}
}

const trimEvery = 2 * time.Millisecond

func (s *Space) watch() {
	for tick := time.Tick(trimEvery); ; s.Trim() {
		select {
		case <-tick:
		case <-s.stop:
			return
		}
	}
}

// Trim hands the files' pages back to the system's cache once they fill a quarter of the limit, or what the heap
// leaves of it, so that the process stays within it on a machine with more.
// Loops that touch pages faster than a timer fires call it too.
func (s *Space) Trim() {
	if !s.Spilled() {
		return
	}
	if now, last := time.Now().UnixNano(), s.trimmed.Load(); now-last < int64(trimEvery/2) || !s.trimmed.CompareAndSwap(last, now) {
		return
	}
	statm, _ := os.ReadFile("/proc/self/statm") // its second and third numbers are the resident pages: all, and those of files
	if fields := bytes.Fields(statm); len(fields) > 2 {
		const program = 24 << 20
		all, _ := strconv.Atoi(string(fields[1]))
		files, _ := strconv.Atoi(string(fields[2]))
		room := min(s.limit/4, s.limit/4*3-(all-files)*os.Getpagesize()-program)
		if files*os.Getpagesize() > program+max(room, s.limit/16) {
			s.mutex.Lock()
			defer s.mutex.Unlock()
			for _, r := range s.regions {
				_ = unix.Madvise(r.memory, unix.MADV_DONTNEED) // a shared mapping loses nothing by it
			}
		}
	}
}
