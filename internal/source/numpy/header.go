package numpy

import (
	"encoding/binary"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"example.com/rarebit/internal/source"
)

// array is the header of a .npy file: a vector, a matrix, or a vector of named fields.
type array struct {
	rows, rowBytes int
	byColumn       bool
	types          []scalarType
	names          []string // nil unless the fields have them
}

var (
	shapePattern  = regexp.MustCompile(`'shape':\s*\((\d{1,10})L?,\s*(?:(\d{1,10})L?,?\s*)?\)`)
	scalarPattern = regexp.MustCompile(`'descr':\s*'([^']*)'`)
	fieldPattern  = regexp.MustCompile(`\(\s*'([^']*)',\s*(?:'([^']*)'\s*\))?`)
)

// readHeaderText returns the Python literal that follows the magic, the version and its own length.
func readHeaderText(r io.Reader) (string, error) {
	const longest = 1 << 20
	var start [len(magic) + 2]byte
	if _, err := io.ReadFull(r, start[:]); err != nil {
		return "", err
	}
	var length [4]byte
	lengthBytes := 2
	if version := start[len(magic)]; version > 1 {
		lengthBytes = 4
	}
	if _, err := io.ReadFull(r, length[:lengthBytes]); err != nil {
		return "", err
	}
	text := make([]byte, min(binary.LittleEndian.Uint32(length[:]), longest))
	_, err := io.ReadFull(r, text)
	return string(text), err
}

func readHeader(r io.Reader) (*array, error) {
	text, err := readHeaderText(r)
	if err != nil {
		return nil, source.Damaged(err)
	}
	shape := shapePattern.FindStringSubmatch(text)
	if shape == nil {
		return nil, source.Unreadable("the array must have one or two dimensions; reshape it to records × features")
	}
	a := new(array)
	a.rows, _ = strconv.Atoi(shape[1]) // the pattern has digits there
	columns := 1
	if shape[2] != "" {
		columns, _ = strconv.Atoi(shape[2])
		a.byColumn = strings.Contains(text, "'fortran_order': True")
	}
	codes, err := a.findColumns(text, columns)
	if err != nil {
		return nil, err
	}
	for _, code := range codes {
		t, err := parseType(code)
		if err != nil {
			return nil, err
		}
		a.types = append(a.types, t)
		a.rowBytes += t.size
	}
	if a.rowBytes > source.MaxLine {
		return nil, source.ErrLongLine
	}
	return a, nil
}

// findColumns returns the type code of each column, and notes any names.
func (a *array) findColumns(header string, columns int) (codes []string, err error) {
	fields := fieldPattern.FindAllStringSubmatch(header, -1)
	if max(columns, len(fields)) > source.MaxColumns {
		return nil, source.ErrWide
	}
	if scalar := scalarPattern.FindStringSubmatch(header); scalar != nil {
		return slices.Repeat(scalar[1:], columns), nil
	}
	if columns != 1 {
		return nil, source.Unreadable("an array with named fields must have one dimension")
	}
	for _, field := range fields {
		a.names = append(a.names, field[1])
		codes = append(codes, field[2])
	}
	return codes, nil
}
