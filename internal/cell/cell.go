package cell

import (
	"math"
	"slices"
	"unsafe"
)

// Cell is a value in 32 bits. Most cells are a float32. The bit patterns of floats from 2^65 on, which logs
// hardly hold, stand for other things:
//
//	011 and 29 bits              a whole number from 2^24 to below 2^29
//	111, a Kind and 25 bits      a place in the column's Pool
//
// Cells of different pools cannot be compared.
type Cell uint32

const (
	notFloat    = 0b011 << 29
	pooled      = 0b111 << 29
	inlineLimit = 1 << 29
	placeBits   = 25 // a chunk of text has fewer cells than that
)

// Missing is the cell of a missing value.
const Missing Cell = pooled

// IsFloat reports whether c is a float32.
func (c Cell) IsFloat() bool { return c&notFloat != notFloat }

// IsSmall reports whether c is a float32 below 2^24 in size. Such a float is also the cell of whatever number rounds to it.
func (c Cell) IsSmall() bool { return c&math.MaxInt32 < (127+24)<<23 }

// Float32 is the number of a cell that IsFloat.
func (c Cell) Float32() float32 { return math.Float32frombits(uint32(c)) }

// IsInline reports whether c is a number that needs no pool. Such cells are equal if their values are.
func (c Cell) IsInline() bool { return c < pooled }

// Inline32 is the number of a cell that IsInline, rounded.
func (c Cell) Inline32() float32 {
	if c.IsFloat() {
		return c.Float32()
	}
	return float32(int32(c &^ notFloat))
}

// Kind is the kind of a cell that is not inline.
func (c Cell) Kind() Kind { return Kind(c &^ pooled >> placeBits) }

// IsSpelled reports whether c stands for one of its pool's texts.
func (c Cell) IsSpelled() bool { return c >= pooled|Cell(Numeral)<<placeBits }

// Place is the position of a cell that IsSpelled among its pool's texts.
func (c Cell) Place() int { return int(c & (1<<placeBits - 1)) }

func pooledCell(kind Kind, place int) Cell { return pooled | Cell(kind)<<placeBits | Cell(place) }

// FloatCell returns the bits of x, with 0 for −0. That is the cell of x if it IsSmall.
func FloatCell(x float32) Cell { return Cell(math.Float32bits(x + 0)) }

// Inline returns the cell of a value that needs no pool.
func (v Value) Inline() (c Cell, ok bool) {
	switch v.Kind {
	case None:
		return Missing, true
	case Integer:
		n := v.Int()
		if -ExactFloat < n && n < ExactFloat {
			return FloatCell(float32(n)), true
		}
		return notFloat | Cell(n), n > 0 && n < inlineLimit
	case Measure:
		c = FloatCell(float32(v.Float()))
		return c, c.IsFloat()
	}
	return 0, false
}

// Pool holds the values of a column that do not fit in their cells. It has no pointers but its three
// slices, which may therefore lie in a mapped file. A nil Pool is empty.
type Pool struct {
	Words []uint64 // numbers and times
	Bytes []byte   // the texts, one after another
	Ends  []uint32 // of each text in Bytes
}

// Add returns the cell of v, and keeps a copy of what the cell cannot hold.
func (p *Pool) Add(v Value) Cell {
	if c, ok := v.Inline(); ok {
		return c
	}
	if v.IsSpelled() {
		p.Bytes = append(p.Bytes, v.text...)
		p.Ends = append(p.Ends, uint32(len(p.Bytes)))
		return pooledCell(v.Kind, len(p.Ends)-1)
	}
	p.Words = append(p.Words, v.bits)
	return pooledCell(v.Kind, len(p.Words)-1)
}

// Value returns what a cell stands for.
func (p *Pool) Value(c Cell) Value {
	switch {
	case c.IsFloat():
		return measure(c.Float32())
	case c.IsInline():
		return Int(int64(c &^ notFloat))
	case c == Missing:
		return Value{}
	case c.IsSpelled():
		return Value{Kind: c.Kind(), text: p.Text(c.Place())}
	}
	return Value{Kind: c.Kind(), bits: p.Words[c.Place()]}
}

// Texts counts the pool's texts.
func (p *Pool) Texts() int {
	if p == nil {
		return 0
	}
	return len(p.Ends)
}

// Text returns one of the pool's texts. It is valid until the pool is reset.
func (p *Pool) Text(place int) string {
	start := uint32(0)
	if place > 0 {
		start = p.Ends[place-1]
	}
	return View(p.Bytes[start:p.Ends[place]])
}

// Size is the bytes that the pool holds.
func (p *Pool) Size() int {
	if p == nil {
		return 0
	}
	return 8*len(p.Words) + len(p.Bytes) + 4*len(p.Ends)
}

// Reset empties the pool, and keeps its memory.
func (p *Pool) Reset() {
	p.Words = p.Words[:0]
	p.Bytes = p.Bytes[:0]
	p.Ends = p.Ends[:0]
}

// Clone returns a copy without spare room, which is nil for an empty pool.
func (p *Pool) Clone() *Pool {
	if p.Size() == 0 {
		return nil
	}
	return &Pool{Words: copyOf(p.Words), Bytes: copyOf(p.Bytes), Ends: copyOf(p.Ends)}
}

// copyOf differs from slices.Clone in that an empty copy holds on to nothing.
func copyOf[T any](values []T) []T { return slices.Concat(values) }

// View returns text as a string that is valid only while text is unchanged.
func View(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }
