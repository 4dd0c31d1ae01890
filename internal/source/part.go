package source

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"example.com/rarebit/internal/fault"
)

// Part picks one of Count shares of each file, from 0. Together they hold each record once, in order.
// Parquet is shared out by row groups, and plain CSV, JSON Lines and LIBSVM by lines. Any other file goes
// whole to the first part. The zero value picks all.
type Part struct{ Index, Count int }

// ParsePart reads K/N, where K counts from 1. The empty text is the whole.
func ParsePart(text string) (Part, error) {
	const most = 1 << 20
	if text == "" {
		return Part{}, nil
	}
	var number, count int
	_, err := fmt.Sscanf(text+"\n", "%d/%d\n", &number, &count)
	if err != nil || number < 1 || number > count || count > most {
		return Part{}, fault.Optionf("{Part} %s: write K/N, such as 2/8", text)
	}
	return Part{Index: number - 1, Count: count}, nil
}

// Has reports whether the part holds item i of n.
func (p Part) Has(i, n int) bool { return p.Count <= 1 || i*p.Count/n == p.Index }

// narrow points the file's text at the lines of its part. It tells whether there is anything to read.
func (f *File) narrow(lines Lines) (bool, error) {
	size, onDisk := f.sizeOnDisk()
	splittable, isSplittable := lines.(Splittable)
	if !onDisk || !isSplittable {
		return f.Part.Index == 0, nil
	}
	preamble := splittable.TakePreamble()
	from, err := f.partStart(f.Part.Index, int64(preamble), size)
	if err != nil {
		return false, err
	}
	to, err := f.partStart(f.Part.Index+1, int64(preamble), size)
	if err != nil {
		return false, err
	}
	line := 1 + bytes.Count(f.text.text[:preamble], []byte{'\n'})
	if f.Part.Index > 0 { // the lines before were not counted
		f.Source.Name = fmt.Sprintf("%s from byte %d", f.Source.Name, from)
		f.Source.Repairs = Repairs{}
		line = 1
	}
	f.text = &lineBuffer{r: io.NewSectionReader(f.disk, from, to-from), line: line, goesOn: to < size}
	return true, nil
}

// partStart returns where a part begins. The line that holds the byte before its share belongs to the earlier part.
func (f *File) partStart(index int, preamble, size int64) (int64, error) {
	if index == f.Part.Count {
		return size, nil
	}
	at := preamble + (size-preamble)/int64(f.Part.Count)*int64(index)
	if at == preamble {
		return at, nil
	}
	rest, err := bufio.NewReader(io.NewSectionReader(f.disk, at-1, MaxLine+1)).ReadBytes('\n')
	if len(rest) > MaxLine {
		return 0, ErrLongLine
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return 0, Damaged(err)
	}
	return at - 1 + int64(len(rest)), nil
}
