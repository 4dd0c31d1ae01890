package kernel

import (
	"math"
	"math/bits"
	"slices"
	"unsafe"
)

// everyByte times a byte repeats it four times.
const everyByte = 0x01010101

// MatchBytes sets bit i%64 of masks[i/64] where text[i] is first or second, and clears the others.
func (s *Set) MatchBytes(masks []uint64, text []byte, first, second byte) {
	n := len(text) &^ 63
	if n > 0 {
		s.matchBytes(masks[:n/64], text, n, uint32(first)*everyByte, uint32(second)*everyByte)
	}
	if n < len(text) {
		masks[n/64] = matchWord(text[n:], first, second)
	}
}

// AppendPositions appends the position of each set bit, counting 64 to a mask.
func (s *Set) AppendPositions(dst []int32, masks []uint64) []int32 {
	const overshoot = 8
	count := 0
	for _, mask := range masks {
		count += bits.OnesCount64(mask)
	}
	dst = slices.Grow(dst, count+overshoot)
	if count > 0 {
		s.positions(dst[len(dst):cap(dst)], masks, len(masks))
	}
	return dst[:len(dst)+count]
}

const (
	// NotDecimal is what Decimals gives for a text that it leaves to a slower parser.
	NotDecimal = math.MaxUint32
	// Slack is how many bytes Decimals may read past the end of its text.
	Slack = 33
)

// DecimalScratch is working memory for Decimals. One goroutine uses it at a time.
type DecimalScratch [10*decimalRun + Lanes]uint32

const decimalRun = 128

// Decimals sets out[i] to the bits of float32(strconv.ParseFloat(text[before[i]+1:ends[i]], 64)), or to
// NotDecimal. It takes an optional minus sign and digits with at most one decimal mark: up to 15 characters
// before the mark, and 24 in all, but no zero in front of a first digit. The caller guarantees that the
// positions lie in text, and that only before[0] may be −1.
func (s *Set) Decimals(out []uint32, scratch *DecimalScratch, text []byte, before, ends []int32, mark byte) {
	_ = text[:len(text)+Slack]
	n := len(out)
	marks := uint32(mark^'0') * everyByte
	// Go takes the first 1 to Lanes texts, which leaves whole vectors with no position of −1.
	head := min(n, (n+Lanes-1)%Lanes+1)
	decimalsGo(out, nil, text, before[:n], ends[:n], head, 0, marks)
	aligned := scratch[toCacheLine(unsafe.Pointer(scratch))/4:]
	for ; head < n; head += decimalRun {
		s.decimals(out[head:], aligned, text, before[head:], ends[head:], min(n-head, decimalRun), 1e4, marks)
	}
}
