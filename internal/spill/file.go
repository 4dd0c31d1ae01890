package spill

import (
	"os"
	"runtime"
)

// File is a temporary file that only its owner can read. It has no name, so it is gone when it is closed or the
// process ends, however that comes. Windows removes no file that is open, so there only Close removes it.
type File struct {
	*os.File
	named bool
}

// folder is not /tmp on Linux, which is often memory.
func folder() string {
	const onDisk = "/var/tmp"
	if _, err := os.Stat(onDisk); err == nil && runtime.GOOS == "linux" && os.Getenv("TMPDIR") == "" {
		return onDisk
	}
	return os.TempDir()
}

// Create returns an empty File.
func Create() (*File, error) {
	file, err := os.CreateTemp(folder(), "rarebit-*")
	if err != nil {
		return nil, err
	}
	return &File{file, os.Remove(file.Name()) != nil}, nil
}

// Close removes the file.
func (f *File) Close() {
	if f.File.Close(); f.named {
		os.Remove(f.Name())
	}
}

// fill claims a file's blocks by writing them.
func fill(file *os.File, size int) (err error) {
	for zeros := make([]byte, 1<<20); size > 0 && err == nil; size -= len(zeros) {
		_, err = file.Write(zeros[:min(size, len(zeros))])
	}
	return err
}
