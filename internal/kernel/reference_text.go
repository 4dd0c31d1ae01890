package kernel

import (
	"math"
	"math/bits"
)

func matchBytesGo(masks []uint64, text []byte, n int, first, second uint32) {
	for i := range n / 64 {
		masks[i] = matchWord(text[64*i:][:64], byte(first), byte(second))
	}
}

func matchWord(text []byte, first, second byte) (mask uint64) {
	for i, c := range text {
		if c == first || c == second {
			mask |= 1 << i
		}
	}
	return mask
}

func positionsGo(dst []int32, masks []uint64, n int) {
	for i, mask := range masks[:n] {
		for ; mask != 0; mask &= mask - 1 {
			dst[0] = int32(64*i + bits.TrailingZeros64(mask))
			dst = dst[1:]
		}
	}
}

// decimalsGo reads the first 16 characters as M/10ᵏ, of which both parts are exact in float64. The whole
// text lies between that and (M+1)/10ᵏ, so the rest matters only if those two round apart.
func decimalsGo(out, _ []uint32, text []byte, before, ends []int32, n int, _ float64, mark uint32) {
	for i := range n {
		cell := text[before[i]+1 : ends[i]]
		mantissa := 0.0
		scale := 1.0
		sign := float32(1)
		cut := 0.0         // 1 if digits were left out of the mantissa
		digits := 0        // negative once a character is wrong
		whole := len(cell) // the characters before the mark
		for at, c := range cell[:min(len(cell), 24)] {
			c ^= '0' // a digit becomes its value, and any other character more than 9
			switch {
			case c == '-'^'0' && at == 0:
				sign = -1
			case c == byte(mark) && at < min(whole, 16) && whole == len(cell):
				whole = at
			case c > 9:
				digits = math.MinInt32
			case at >= 16:
				cut = 1
			default:
				mantissa = 10*mantissa + float64(c)
				digits++
				if at > whole {
					scale *= 10
				}
			}
		}
		value := float32(mantissa / scale)
		padded := len(cell) > 1 && cell[0] == '0' && cell[1]-'0' <= 9
		out[i] = math.Float32bits(sign*value + 0) // −0 becomes 0
		if padded || digits <= 0 || whole > 15 || len(cell) > 24 || value != float32((mantissa+cut)/scale) {
			out[i] = NotDecimal
		}
	}
}
