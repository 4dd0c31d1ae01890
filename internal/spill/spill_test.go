package spill

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"unsafe"

	"example.com/rarebit/internal/fault"
	"example.com/rarebit/internal/testkit"
)

const (
	limit = 1 << 20 // so arrays of over 1 KiB spill
	long  = 5000
)

func useFolder(t *testing.T, path string) {
	t.Setenv("TMPDIR", path)
	t.Setenv("TMP", path) // for Windows
}

// spilled returns a space that has spilled, and checks at the end that it leaves no file.
func spilled(t *testing.T) *Space {
	t.Helper()
	dir := t.TempDir()
	useFolder(t, dir)
	s := New(limit)
	s.Spill()
	t.Cleanup(func() {
		s.Close()
		testkit.Equal(t, "the files left", len(testkit.Must(os.ReadDir(dir))(t)), 0)
		testkit.Equal(t, "the files still open", openFiles(dir), 0)
	})
	return s
}

// openFiles counts the files of a folder that the process has open, named or not. Only Linux tells.
func openFiles(dir string) (count int) {
	descriptors, _ := filepath.Glob("/proc/self/fd/*")
	for _, descriptor := range descriptors {
		target, _ := os.Readlink(descriptor)
		if filepath.Dir(target) == dir {
			count++
		}
	}
	return count
}

// inEachSpace runs a test without a space, in memory, and spilled.
func inEachSpace(t *testing.T, test func(t *testing.T, s *Space)) {
	t.Run("nil", func(t *testing.T) { test(t, nil) })
	t.Run("in memory", func(t *testing.T) {
		s := New(limit)
		defer s.Close()
		test(t, s)
		testkit.Equal(t, "files", len(s.regions), 0)
	})
	t.Run("spilled", func(t *testing.T) { test(t, spilled(t)) })
}

// multiples returns 0, step, 2·step and so on.
func multiples(n int, step int32) []int32 {
	values := make([]int32, n)
	for i := range values {
		values[i] = int32(i) * step
	}
	return values
}

func same[T comparable](t *testing.T, what string, got, want []T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s: the %d values are not the %d wanted", what, len(got), len(want))
	}
}

func TestMakeGivesZerosOfTheirOwn(t *testing.T) {
	inEachSpace(t, func(t *testing.T, s *Space) {
		for _, n := range []int{0, 1, long} {
			first := testkit.Must(Make[int32](s, n))(t)
			copy(first, multiples(n, 3))
			second := testkit.Must(Make[int32](s, n))(t)
			same(t, "a new array", second, make([]int32, n))
			Free(s, second)
			Fetch(first)
			s.Trim()
			same(t, "an earlier array", first, multiples(n, 3))
		}
	})
}

func TestOnlyLongArraysGetAFileAndFreeRemovesIt(t *testing.T) {
	s := spilled(t)
	short := testkit.Must(Make[byte](s, 1024))(t)
	testkit.Equal(t, "files for a short array", len(s.regions), 0)
	values := testkit.Must(Make[byte](s, 1025))(t)
	testkit.Equal(t, "files for a long array", len(s.regions), 1)
	Free(s, short)
	Free(s, values[1:])
	testkit.Equal(t, "files after freeing other arrays", len(s.regions), 1)
	Free(s, values)
	testkit.Equal(t, "files after Free", len(s.regions), 0)
	testkit.Equal(t, "open files after Free", openFiles(folder()), 0)
}

func TestMap(t *testing.T) {
	inEachSpace(t, func(t *testing.T, s *Space) {
		for _, n := range []int{0, 3, long} {
			tripled := testkit.Must(Map(s, multiples(n, 2), func(x int32) int32 { return 3 * x }))(t)
			same(t, "the mapped values", tripled, multiples(n, 6))
		}
	})
}

func TestPick(t *testing.T) {
	inEachSpace(t, func(t *testing.T, s *Space) {
		values := multiples(2*long, 10)
		pick := func(places ...int32) []int32 { return testkit.Must(Pick(s, values, places))(t) }
		same(t, "none", pick(), nil)
		same(t, "scattered", pick(7, 0, 3), []int32{70, 0, 30})
		same(t, "a shuffled run", pick(4, 6, 5, 7), []int32{40, 60, 50, 70})
		same(t, "every other", pick(multiples(long, 2)...), multiples(long, 20))

		run := pick(4, 5, 6)
		same(t, "a run", run, []int32{40, 50, 60})
		testkit.Equal(t, "the start of a run", &run[0], &values[4])
		testkit.Equal(t, "the capacity of a run", cap(run), 3)
	})
}

func TestMoveKeepsValuesAndPacksThem(t *testing.T) {
	s := spilled(t)
	var shelf Shelf
	lengths := []int{3, 0, long, 1 << 19, 1} // the fourth is over a first region
	var moved [][]int32
	for _, n := range lengths {
		original := multiples(n, 7)
		values := original
		testkit.Check(t, Move(s, &shelf, &values))
		clear(original)
		moved = append(moved, values)
	}
	for k, n := range lengths {
		same(t, fmt.Sprint("array ", k), moved[k], multiples(n, 7))
	}
	gap := uintptr(unsafe.Pointer(&moved[2][0])) - uintptr(unsafe.Pointer(&moved[0][0]))
	testkit.Equal(t, "the bytes from one array to the next", gap, 64)
}

func TestAnUnwritableFolderIsAnError(t *testing.T) {
	s := spilled(t)
	absent := filepath.Join(t.TempDir(), "absent") // even root cannot write there
	useFolder(t, absent)
	values := multiples(2*long, 1)
	errs := map[string]error{}
	_, errs["Make"] = Make[int32](s, long)
	_, errs["Map"] = Map(s, values, func(x int32) int32 { return x })
	_, errs["Pick"] = Pick(s, values, multiples(long, 2))
	errs["Move"] = Move(s, new(Shelf), &values)
	for name, err := range errs {
		testkit.Equal(t, name+"'s kind of error", errors.Is(err, fault.ErrTemporaryFile), true)
		testkit.Equal(t, name+"'s cause", errors.Is(err, fs.ErrNotExist), true)
		testkit.Fails(t, err, absent, "TMPDIR")
	}
	same(t, "values that could not move", values, multiples(2*long, 1))
}

func TestFillWritesTheExactSize(t *testing.T) {
	useFolder(t, t.TempDir())
	file := testkit.Must(Create())(t)
	defer file.Close()
	const size = 1<<20 + 5
	testkit.Check(t, fill(file.File, size))
	testkit.Equal(t, "the size", testkit.Must(file.Stat())(t).Size(), size)
}
