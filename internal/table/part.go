package table

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
)

// Part picks one of Count shares of each file, from 0. Together they hold each record once, in order.
// Parquet is shared out by row groups, and plain CSV, JSON Lines and LIBSVM by lines. Any other file goes
// whole to the first part. The zero value picks all.
type Part struct{ Index, Count int }

// ParsePart reads K/N, where K counts from 1.
func ParsePart(text string) (p Part, err error) {
	if _, err := fmt.Sscanf(text+"\n", "%d/%d\n", &p.Index, &p.Count); err != nil || p.Index < 1 || p.Index > p.Count || p.Count > 1<<20 {
		return p, errors.New("write K/N, such as 2/8")
	}
	p.Index--
	return p, nil
}

// Has reports whether the part holds item i of n.
func (p Part) Has(i, n int) bool { return p.Count <= 1 || i*p.Count/n == p.Index }

var errOpenQuote = errors.New("a quote is open where this part ends, so its cell may span lines; read the file whole")

// narrow points l, which holds the start of file, at the part's lines. It tells whether there is anything to read.
func (p Part) narrow(source *Source, file *os.File, l *lineBuffer, format textFormat) (bool, error) {
	_, rewritten := l.r.(carriageReturns)
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() || rewritten {
		return p.Index == 0, nil
	}
	body := 0
	if c, isCSV := format.(*csv); isCSV {
		body, c.preamble = c.preamble, 0
	} else if source.Format != "JSON Lines" && source.Format != "LIBSVM" {
		return p.Index == 0, nil
	}
	var bounds [2]int64
	for k := range bounds {
		at := int64(body) + (info.Size()-int64(body))/int64(p.Count)*int64(p.Index+k)
		if bounds[k] = at; p.Index+k == p.Count {
			bounds[k] = info.Size()
		} else if at > int64(body) { // the line that holds the byte before belongs to the earlier part
			rest, err := bufio.NewReader(io.NewSectionReader(file, at-1, MaxLine+1)).ReadBytes('\n')
			if bounds[k] = at - 1 + int64(len(rest)); len(rest) > MaxLine {
				return false, errLongLine
			} else if err != nil && !errors.Is(err, io.EOF) {
				return false, damaged(err)
			}
		}
	}
	line := 1 + bytes.Count(l.text[:body], []byte{'\n'})
	if p.Index > 0 { // the lines before were not counted
		source.Name, source.repairs, line = fmt.Sprintf("%s from byte %d", source.Name, bounds[0]), Repairs{}, 1
	}
	*l = lineBuffer{r: io.NewSectionReader(file, bounds[0], bounds[1]-bounds[0]), line: line, goesOn: bounds[1] < info.Size()}
	return true, nil
}
