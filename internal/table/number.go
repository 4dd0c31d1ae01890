package table

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
	"strings"
	"unsafe"
)

// Numbers are parsed in three tiers: up to eight characters in one word, plain decimals of any length,
// and everything else through strconv. All give float32(strconv.ParseFloat(text, 64)).

// slack is how many readable bytes must follow a text that the fast tiers parse.
const slack = 32

const (
	eachByte = 0x0101010101010101
	zeros    = '0' * eachByte
	highBits = 0x80 * eachByte
)

var powersOfTen = [32]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22}

var wholePowersOfTen = [16]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8}

// wordAt reads eight bytes, first byte lowest, without a bounds check.
func wordAt(text []byte, at int) uint64 {
	return binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(text)), at))[:])
}

// nonDigits marks the bytes of x that are above 9. A marked byte may also mark the next.
func nonDigits(x uint64) uint64 { return (x + 0x76*eachByte | x) & highBits }

// eightDigits joins eight digit values, the first in the lowest byte (Lemire, 2021).
func eightDigits(x uint64) uint64 {
	x = (x * (1 + 10<<8)) >> 8 & 0x00ff00ff00ff00ff
	x = (x * (1 + 100<<16)) >> 16 & 0x0000ffff0000ffff
	return (x * (1 + 10000<<32)) >> 32
}

// withoutMark removes from x the one byte that others marks, if it is the decimal mark (xor '0').
func withoutMark(x, others, mark uint64) (digits, decimals uint64, ok bool) {
	unit := others >> 7
	return x&(unit-1)<<8 | x&-(unit<<8), unit * 0x0706050403020100 >> 56, others&(others-1) == 0 && x&(unit*0xff) == unit*mark
}

// digitRun continues mantissa with the digits at text[at:end], and returns where they stop.
func digitRun(text []byte, at, end int, mantissa uint64) (uint64, int) {
	for {
		x := wordAt(text, at) ^ zeros
		// The marks below the lowest are counted by a multiplication, which unlike BSF is fast everywhere.
		others := nonDigits(x)
		count := min(int((others-1)&^others>>7&eachByte*eachByte>>56), end-at)
		mantissa = mantissa*wholePowersOfTen[count&15] + eightDigits(x<<(uint(64-8*count)))
		if at += count; count < 8 {
			return mantissa, at
		}
	}
}

// decimal parses text[at:end], which is not empty, if it is a plain decimal of up to 19 significant digits.
func decimal(text []byte, at, end int, mark byte) (Cell, bool) {
	var sign Cell
	if text[at] == '-' {
		sign, at = 1<<31, at+1
	}
	mantissa, next := digitRun(text, at, end, 0)
	digits, decimals := next-at, 0
	if next < end && text[next] == mark {
		first := next + 1
		for next++; mantissa == 0 && digits <= 1 && next < end && text[next] == '0'; {
			next++
		}
		significant := next
		mantissa, next = digitRun(text, next, end, mantissa)
		digits, decimals = digits+next-significant, next-first
	}
	if next != end || digits+decimals == 0 || digits > 19 || decimals > 22 || mantissa >= 1<<63 {
		return 0, false
	}
	if mantissa == 0 {
		return 0, true
	}
	// A mantissa above 2⁵³ is rounded twice, which matters only beside the midpoint of two float32s.
	x := float64(int64(mantissa)) / powersOfTen[decimals&31]
	const dropped, midpoint = 1<<29 - 1, 1 << 28
	return Cell(math.Float32bits(float32(x))) | sign, bits.Len64(mantissa) <= 53 || math.Float64bits(x)&dropped-(midpoint-4) > 8
}

// Mark is the decimal mark of a file.
type Mark byte

// The marks. With the last two, the file's first lines did not show it.
const (
	Point         Mark = '.'
	Comma         Mark = ','
	probablyPoint Mark = 0
	unknownMark   Mark = 1
)

// reading is what a text means as a value.
type reading struct {
	value     float64 // NaN if missing
	isValue   bool
	repair    Repair
	ambiguous bool // such as 1,234 when the mark is unknown
}

var missingWords = [...]string{"-", "?", "na", "nan", "n/a", "null", "(empty)", "#n/a", "<na>", "-nan", `\n`}

// readValue interprets trimmed text as a number or a missing value. It does not allocate for a word.
func readValue(text string, mark Mark) reading {
	const longestNumber = 400
	switch {
	case text == "":
		return reading{value: math.NaN(), isValue: true}
	case len(text) > longestNumber:
		return reading{}
	case len(text) <= len("(empty)"):
		for _, word := range missingWords {
			if len(word) == len(text) && strings.EqualFold(text, word) {
				return reading{value: math.NaN(), isValue: true}
			}
		}
		if truth := strings.EqualFold(text, "true"); truth || strings.EqualFold(text, "false") {
			return reading{value: map[bool]float64{true: 1}[truth], isValue: true}
		}
	}
	sign := 1.0
	if rest, negative := strings.CutPrefix(text, "−"); negative {
		sign, text = -1, rest
	} else if len(text) > 2 && text[0] == '(' && text[len(text)-1] == ')' { // a spreadsheet's negative
		sign, text = -1, text[1:len(text)-1]
	} else if text[0] == '-' {
		sign, text = -1, text[1:]
	} else if text[0] == '+' {
		text = text[1:]
	}
	r := readMagnitude(text, mark)
	if r.value *= sign; math.Abs(r.value) > math.MaxFloat32 {
		r.repair = Infinite
	}
	return r
}

func isDigit(c byte) bool { return c-'0' <= 9 }

var units = [...]struct {
	suffix string
	factor float64
}{{" K", 1e3}, {" M", 1e6}, {" G", 1e9}, {" T", 1e12}, {"%", 0.01}}

func readMagnitude(text string, mark Mark) reading {
	switch {
	case strings.EqualFold(text, "inf") || strings.EqualFold(text, "infinity") || text == "∞":
		return reading{value: math.Inf(1), isValue: true}
	case text == "" || !isDigit(text[0]) && text[0] != '.' && text[0] != ',':
		return reading{}
	case len(text) > 2 && text[0] == '0' && text[1]|0x20 == 'x':
		n, err := strconv.ParseUint(text[2:], 16, 64)
		return reading{value: float64(n), isValue: err == nil, repair: OddNumber}
	}
	for _, unit := range units {
		if number, found := strings.CutSuffix(text, unit.suffix); found {
			r := readDecimal(strings.TrimSpace(number), mark)
			r.value, r.repair = r.value*unit.factor, OddNumber
			return r
		}
	}
	return readDecimal(text, mark)
}

// grouped reports whether whole is digits in groups of three, such as 12,345,678.
func grouped(whole, separator string) bool {
	first, rest, found := strings.Cut(whole, separator)
	if !found || len(first) == 0 || len(first) > 3 || first[0] == '0' {
		return false
	}
	for group := range strings.SplitSeq(rest, separator) {
		if len(group) != 3 || strings.Trim(group, "0123456789") != "" {
			return false
		}
	}
	return true
}

func readDecimal(text string, mark Mark) (r reading) {
	if strings.Trim(text, "0123456789eE+-.,' \u00a0\u202f") != "" {
		return r
	}
	beforePoint, _, hasPoint := strings.Cut(text, ".")
	beforeComma, _, hasComma := strings.Cut(text, ",")
	switch {
	case mark != Comma && grouped(beforePoint, ","):
		r.ambiguous = mark == unknownMark && !hasPoint && strings.Count(text, ",") == 1
		text, r.repair = strings.ReplaceAll(text, ",", ""), GroupedDigits
	case mark == Comma && grouped(beforeComma, ".") && strings.Count(text, ".") != 3, // three dots are an address
		mark != Point && hasComma && grouped(beforeComma, "."):
		text, r.repair = strings.Replace(strings.ReplaceAll(text, ".", ""), ",", ".", 1), DecimalComma
	case mark != Point && hasComma:
		text, r.repair = strings.Replace(text, ",", ".", 1), DecimalComma
	}
	whole, _, _ := strings.Cut(text, ".")
	for _, separator := range [...]string{" ", "'", "\u00a0", "\u202f"} {
		if grouped(whole, separator) {
			text = strings.ReplaceAll(text, separator, "")
		}
	}
	if strings.Count(text, ".") > 1 || strings.ContainsAny(text, ",' ") { // spares the allocation of an error
		return reading{}
	}
	var err error
	r.value, err = strconv.ParseFloat(text, 64)
	r.isValue = err == nil || math.IsInf(r.value, 0)
	return r
}

// ParseValue reads trimmed text as the reader would in a file with decimal points.
// A missing value is NaN; ok is false for any other text that is not a number.
func ParseValue(text string) (value float64, ok bool) {
	r := readValue(text, Point)
	return r.value, r.isValue
}

// isValue reports whether text is a number or a time.
func isValue(text string) bool {
	_, isTime := parseStamp(text)
	r := readValue(text, probablyPoint)
	return isTime || r.isValue && !math.IsNaN(r.value)
}

// view returns text as a string that is valid only while text is unchanged.
func view(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }
