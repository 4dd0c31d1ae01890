package kernel

import (
	"math/bits"
	"slices"
)

const (
	maskBits = 64
	// A block of the right factor is maskBits rows of up to blockPanels strips: 24 KiB, which stays in any first-level cache.
	blockPanels, blockStride = 6, (maskBits + 1) * Lanes
)

// nonzeros marks the cells of a left factor that are not zero, and multiplies by those alone. ReLU leaves
// half of them or fewer. The terms are added in the order of the dense routines, so the results are the same.
type nonzeros struct {
	masks  []uint64 // for each run of maskBits columns, one for each row; padded with zeros to whole squares
	turned []uint64 // for each run of maskBits rows, one for each column
	height int      // of the padded masks
	block  []float32
	places [maskBits]int32
}

func runs(n int) int { return (n + maskBits - 1) / maskBits }

// mark finds the nonzeros of a, and returns their share.
func (z *nonzeros) mark(s *Set, a Panels) float64 {
	if z.block == nil {
		z.block = Floats(blockPanels * blockStride)
	}
	z.height = runs(a.Rows) * maskBits
	z.masks = slices.Grow(z.masks[:0], z.height*runs(a.Cols))[:z.height*runs(a.Cols)]
	const quarters = maskBits / Lanes
	for k := range a.Count() {
		s.findZeros(z.masks[k/quarters*z.height:][:a.Rows], a.Strip(k), k%quarters, a.Rows)
	}
	count := 0
	for run := range runs(a.Cols) {
		masks, used := z.masks[run*z.height:][:z.height], ^uint64(0)>>max(0, (run+1)*maskBits-a.Cols)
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
	for size, low := 32, uint64(1<<32-1); size > 0; size, low = size/2, low^low<<(size/2) {
		for i := 0; i < maskBits; i = (i + size + 1) &^ size {
			a, b := &square[i%maskBits], &square[(i+size)%maskBits]
			differ := (*a>>(size&63) ^ *b) & low
			*a, *b = *a^differ<<(size&63), *b^differ
		}
	}
}

// evenly returns the variant that cuts the remaining panels into the fewest equal groups, as a narrow one would wait on its own sums.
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
		bias, gate := e.operands(c, k, v.panels)
		for run := range runs(a.Cols) {
			from, to := run*maskBits, min((run+1)*maskBits, a.Cols)
			start, finish := e.within(from, to, a.Cols)
			z.pack(b.Slice(from, to), k, v.panels)
			v.run(c.span(k, v.panels, c.Rows), a.span(from/Lanes, Pad(to-from)/Lanes, c.Rows), z.block, z.masks[run*z.height:][:c.Rows], z.places[:],
				c.Rows, c.Stride, Lanes, bias, gate, start, finish, e.Scale)
		}
		k += v.panels
	}
}

// turn transposes the masks of a.
func (z *nonzeros) turn(a Panels) {
	width := runs(a.Cols) * maskBits
	z.turned = slices.Grow(z.turned[:0], len(z.masks))[:len(z.masks)]
	for at := 0; at < len(z.masks); at += maskBits {
		square := (*[maskBits]uint64)(z.turned[at%z.height/maskBits*width+at/z.height*maskBits:])
		copy(square[:], z.masks[at:])
		transposeBits(square)
	}
}

// addTransposed is AddTransposed for the a that was last marked.
func (z *nonzeros) addTransposed(p *products, c, a, b Panels) {
	z.turn(a)
	width := runs(a.Cols) * maskBits
	for k := range z.places {
		z.places[k] = int32(k * Lanes)
	}
	for k := 0; k < c.Count(); {
		v := p.evenly(c.Count() - k)
		for run := range runs(a.Rows) {
			from, to := run*maskBits, min((run+1)*maskBits, a.Rows)
			z.pack(b.Slice(from, to), k, v.panels)
			for strip := range a.Count() {
				first, rows := strip*Lanes, min(Lanes, a.Cols-strip*Lanes)
				v.run(c.Slice(first, first+rows).span(k, v.panels, rows), a.Slice(from, to).Strip(strip), z.block, z.turned[run*width+first:][:rows], z.places[:],
					rows, c.Stride, 1, nil, nil, FromResult, Plain, 0)
			}
		}
		k += v.panels
	}
}
