package spill

import (
	"os"
	"runtime"
)

// File is a temporary file that only its owner can read. It has no name, so it is gone when it is closed or the
// process ends, however that comes. Windows removes no file that is open, so there only Close removes it.
type File struct {
	*os.File
	named bool // it could not be removed while open
}

// folder is not /tmp on Linux, which is often memory.
func folder() string {
	const onDisk = "/var/tmp"
	if runtime.GOOS == "linux" && os.Getenv("TMPDIR") == "" {
		if _, err := os.Stat(onDisk); err == nil {
			return onDisk
		}
	}
	return os.TempDir()
}

// Create returns an empty File.
func Create() (*File, error) {
	file, err := os.CreateTemp(folder(), "rarebit-*")
	if err != nil {
		return nil, err
	}
	removeErr := os.Remove(file.Name())
	return &File{File: file, named: removeErr != nil}, nil
}

// Close removes the file.
func (f *File) Close() {
	f.File.Close()
	if f.named {
		os.Remove(f.Name())
	}
}

// fill claims a file's blocks by writing them.
func fill(file *os.File, size int) error {
	zeros := make([]byte, 1<<20)
	for left := size; left > 0; left -= len(zeros) {
		if _, err := file.Write(zeros[:min(left, len(zeros))]); err != nil {
			return err
		}
	}
	return nil
}
