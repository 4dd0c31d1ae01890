package kernel

import (
	"math/bits"
	"slices"
)

const (
	maskBits = 64
	// A block of the right factor is maskBits rows of up to blockPanels strips: 24 KiB, which stays in any first-level cache.
	blockPanels = 6
	blockStride = (maskBits + 1) * Lanes
)

// nonzeros marks the cells of a left factor that are not zero, and multiplies by those alone. ReLU leaves
// half of them or fewer. The terms are added in the order of the dense routines, so the results are the same.
type nonzeros struct {
	masks      []uint64 // for each run of maskBits columns, one for each row; padded with zeros to whole squares
	transposed []uint64 // for each run of maskBits rows, one for each column
	height     int      // of the padded masks
	block      []float32
	places     [maskBits]int32
}

// runs is how many masks n bits take.
func runs(n int) int { return (n + maskBits - 1) / maskBits }

// mark finds the nonzeros of a, and returns their share.
func (z *nonzeros) mark(s *Set, a Panels) float64 {
	if z.block == nil {
		z.block = Floats(blockPanels * blockStride)
	}
	z.height = runs(a.Rows) * maskBits
	size := z.height * runs(a.Cols)
	z.masks = slices.Grow(z.masks[:0], size)[:size]
	const quarters = maskBits / Lanes
	for k := range a.Count() {
		s.findZeros(z.masks[k/quarters*z.height:][:a.Rows], a.Strip(k), k%quarters, a.Rows)
	}
	count := 0
	for run := range runs(a.Cols) {
		masks := z.masks[run*z.height:][:z.height]
		padding := max(0, (run+1)*maskBits-a.Cols)
		used := ^uint64(0) >> padding
		for i, zeros := range masks[:a.Rows] {
			masks[i] = used &^ zeros
			count += bits.OnesCount64(used &^ zeros)
		}
		clear(masks[a.Rows:])
	}
	return float64(count) / float64(a.Rows*a.Cols)
}

// transposeBits swaps ever smaller blocks across the diagonal (Warren, Hacker's Delight, section 7-3).
func transposeBits(square *[maskBits]uint64) {
	low := uint64(1<<32 - 1) // the low half of each 2·size bits
	for size := 32; size > 0; size /= 2 {
		// The % and & change no value. They spare the checks of the index and the shift.
		for i := 0; i < maskBits; i = (i + size + 1) &^ size {
			a := &square[i%maskBits]
			b := &square[(i+size)%maskBits]
			differ := (*a>>(size&63) ^ *b) & low
			*b ^= differ
			*a ^= differ << (size & 63)
		}
		low ^= low << (size / 2)
	}
}

// evenly returns the variant that cuts the remaining panels into the fewest equal groups, as a narrow one would
// wait on its own sums.
func (p *products) evenly(remaining int) variant[maskedFunc] {
	groups := (remaining + p.masked[0].panels - 1) / p.masked[0].panels
	return widest(p.masked, (remaining+groups-1)/groups)
}

func (z *nonzeros) pack(b Panels, first, panels int) {
	for k := range panels {
		copy(z.block[k*blockStride:], b.Strip(first+k))
	}
}

// multiply is Multiply for the a that was last marked.
func (z *nonzeros) multiply(p *products, c, a, b Panels, e *Epilogue) {
	for k := range z.places {
		z.places[k] = int32(k/Lanes*a.Stride + k%Lanes)
	}
	for k := 0; k < c.Count(); {
		v := p.evenly(c.Count() - k)
		bias, gate := e.operands(&c, k, v.panels)
		for run := range runs(a.Cols) {
			from, to := run*maskBits, min((run+1)*maskBits, a.Cols)
			start, finish := e.within(from, to, a.Cols)
			z.pack(b.Slice(from, to), k, v.panels)
			left := a.span(from/Lanes, Pad(to-from)/Lanes, c.Rows)
			masks := z.masks[run*z.height:][:c.Rows]
			v.run(c.span(k, v.panels, c.Rows), left, z.block, masks, z.places[:], c.Rows, c.Stride, Lanes,
				bias, gate, start, finish, e.Scale)
		}
		k += v.panels
	}
}

// transposeMasks transposes the masks of a.
func (z *nonzeros) transposeMasks(a Panels) {
	width := runs(a.Cols) * maskBits
	z.transposed = slices.Grow(z.transposed[:0], len(z.masks))[:len(z.masks)]
	for at := 0; at < len(z.masks); at += maskBits {
		rowRun := at % z.height / maskBits
		columnRun := at / z.height
		square := (*[maskBits]uint64)(z.transposed[rowRun*width+columnRun*maskBits:])
		copy(square[:], z.masks[at:])
		transposeBits(square)
	}
}

// addTransposed is AddTransposed for the a that was last marked.
func (z *nonzeros) addTransposed(p *products, c, a, b Panels) {
	z.transposeMasks(a)
	width := runs(a.Cols) * maskBits
	for k := range z.places {
		z.places[k] = int32(k * Lanes)
	}
	for k := 0; k < c.Count(); {
		v := p.evenly(c.Count() - k)
		for run := range runs(a.Rows) {
			from, to := run*maskBits, min((run+1)*maskBits, a.Rows)
			z.pack(b.Slice(from, to), k, v.panels)
			terms := a.Slice(from, to)
			for strip := range a.Count() {
				first := strip * Lanes
				rows := min(Lanes, a.Cols-strip*Lanes)
				sums := c.Slice(first, first+rows)
				result := sums.span(k, v.panels, rows)
				left := terms.Strip(strip)
				masks := z.transposed[run*width+first:][:rows]
				v.run(result, left, z.block, masks, z.places[:], rows, c.Stride, 1, nil, nil, FromResult, Plain, 0)
			}
		}
		k += v.panels
	}
}
