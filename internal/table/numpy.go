package table

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// npyType is a NumPy scalar type, such as <f4.
type npyType struct {
	order binary.ByteOrder
	kind  byte
	size  int
}

var (
	npyShape  = regexp.MustCompile(`'shape':\s*\((\d{1,10})L?,\s*(?:(\d{1,10})L?,?\s*)?\)`)
	npyScalar = regexp.MustCompile(`'descr':\s*'([^']*)'`)
	npyField  = regexp.MustCompile(`\(\s*'([^']*)',\s*(?:'([^']*)'\s*\))?`)
	npyCode   = regexp.MustCompile(`^[<>|=](f[248]|[iu][1248]|b1|[SU][1-9]\d{0,5})$`)
)

func parseNpyType(code string) (npyType, error) {
	if !npyCode.MatchString(code) {
		return npyType{}, fmt.Errorf("the array has the unsupported type %q; save it as floats, integers or fixed-length strings", code)
	}
	t := npyType{order: binary.LittleEndian, kind: code[1]}
	if t.size, _ = strconv.Atoi(code[2:]); t.kind == 'U' {
		t.size *= 4
	}
	if code[0] == '>' {
		t.order = binary.BigEndian
	}
	return t, nil
}

func (t npyType) cell(k *Sink, row int, raw []byte) Cell {
	var word uint64
	switch {
	case t.kind == 'S':
		return k.Parse(row, View(bytes.TrimRight(raw[:t.size], "\x00")))
	case t.kind == 'U':
		runes := make([]rune, t.size/4)
		for i := range runes {
			runes[i] = rune(t.order.Uint32(raw[4*i:]))
		}
		return k.Parse(row, strings.TrimRight(string(runes), "\x00"))
	case t.size == 8:
		word = t.order.Uint64(raw)
	case t.size == 4:
		word = uint64(t.order.Uint32(raw))
	case t.size == 2:
		word = uint64(t.order.Uint16(raw))
	default:
		word = uint64(raw[0])
	}
	switch unused := 64 - 8*t.size; {
	case t.kind == 'i':
		return k.Integer(row, int64(word<<unused)>>unused)
	case t.kind != 'f':
		return k.Number(row, float64(word), 64)
	case t.size == 8:
		return k.Number(row, math.Float64frombits(word), 64)
	case t.size == 4:
		return k.Number(row, float64(math.Float32frombits(uint32(word))), 32)
	}
	return k.Number(row, HalfFloat(uint16(word)), 32)
}

// HalfFloat decodes IEEE 754 binary16.
func HalfFloat(bits uint16) float64 {
	sign, exponent, fraction := float64(1-2*int(bits>>15)), int(bits>>10&31), float64(bits&1023)
	switch {
	case exponent == 0:
		return sign * math.Ldexp(fraction, -24)
	case exponent < 31:
		return sign * math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		return math.Inf(int(sign))
	}
	return math.NaN()
}

// npyArray is the header of a .npy file: a vector, a matrix, or a vector of named fields.
type npyArray struct {
	rows, rowBytes int
	byColumn       bool
	types          []npyType
	names          []string
}

func readNpyHeader(r io.Reader) (*npyArray, error) {
	const magic, longest = len("\x93NUMPY"), 1 << 20
	start := make([]byte, magic+4, magic+6)
	_, err := io.ReadFull(r, start)
	if start = start[:magic+6]; err == nil && start[magic] > 1 { // later versions have a 32-bit length
		_, err = io.ReadFull(r, start[magic+4:])
	}
	header := make([]byte, min(binary.LittleEndian.Uint32(start[magic+2:]), longest))
	if err == nil {
		_, err = io.ReadFull(r, header)
	}
	if err != nil {
		return nil, damaged(err)
	}
	shape := npyShape.FindStringSubmatch(string(header))
	if shape == nil {
		return nil, errors.New("the array must have one or two dimensions; reshape it to records × features")
	}
	a := &npyArray{byColumn: shape[2] != "" && bytes.Contains(header, []byte("'fortran_order': True"))}
	a.rows, _ = strconv.Atoi(shape[1])
	cols, err := strconv.Atoi(shape[2])
	if err != nil {
		cols = 1
	}
	fields := npyField.FindAllStringSubmatch(string(header), -1)
	if max(cols, len(fields)) > MaxColumns {
		return nil, errWide
	}
	scalar := npyScalar.FindStringSubmatch(string(header))
	if scalar == nil && cols != 1 {
		return nil, errors.New("an array with named fields must have one dimension")
	}
	for c := 0; scalar != nil && c < cols || scalar == nil && c < len(fields); c++ {
		code := cellAt(scalar, 1)
		if scalar == nil {
			code, a.names = fields[c][2], append(a.names, fields[c][1])
		}
		t, err := parseNpyType(code)
		if err != nil {
			return nil, err
		}
		a.types, a.rowBytes = append(a.types, t), a.rowBytes+t.size
	}
	if a.rowBytes > MaxLine {
		return nil, errLongLine
	}
	return a, nil
}

func (o *opener) readNumPy(source *Source, r io.Reader) error {
	a, err := readNpyHeader(r)
	if err != nil || a.rowBytes == 0 {
		return err
	}
	if source.Format = "NumPy"; a.names == nil {
		if a.names = o.unnamedColumns(source, len(a.types)); len(o.Columns) == len(a.types) {
			a.names = o.Columns
		}
	}
	fields := make([]Field, len(a.types))
	for c := range fields {
		fields[c].Name = a.names[c]
	}
	plans, step := o.declare(source, fields), max(1, chunkSize/a.rowBytes)
	var raw []byte
	read := func(rows int) error { // memory follows what the file holds, not what it claims
		buffer := bytes.NewBuffer(make([]byte, 0, min(rows, step)*a.rowBytes+bytes.MinRead))
		if _, err := io.CopyN(buffer, r, int64(rows)*int64(a.rowBytes)); err != nil {
			return damaged(err)
		}
		raw = buffer.Bytes()
		return nil
	}
	for first := 0; first < a.rows && err == nil; first += step {
		rows := min(step, a.rows-first)
		if !a.byColumn {
			err = read(rows)
		} else if first == 0 {
			err = read(a.rows)
		}
		if raw := raw; err == nil {
			err = o.submit(source, func(b *builder) error {
				b.beginRecords(source, first, rows, plans)
				a.fill(b, plans, raw, first)
				return nil
			})
		}
	}
	return err
}

func (a *npyArray) fill(b *builder, plans []plan, raw []byte, first int) {
	field, offset, width := 0, 0, len(b.block.Fields)
	for c, t := range a.types {
		at, stride := offset, a.rowBytes
		if offset += t.size; a.byColumn {
			at, stride = at*a.rows+first*t.size, t.size
		}
		if !plans[c].skip {
			for row := range b.block.Rows {
				b.block.Cells[row*width+field] = t.cell(b.sinks[field], row, raw[at+row*stride:])
			}
			field++
		}
	}
}
