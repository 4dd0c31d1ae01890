package table

import (
	"math"
	"strconv"
	"strings"
	"unsafe"
)

// Mark is the decimal mark of a file.
type Mark byte

// The marks. With the last two, the file's first lines did not show it.
const (
	Point         Mark = '.'
	Comma         Mark = ','
	probablyPoint Mark = 0
	unknownMark   Mark = 1
)

// Spellings returns the usual ways in which a log writes a number or a missing value, given as
// Cell.Spell gives it. Other text has none.
func Spellings(name string) []string {
	switch name {
	case "":
		return append([]string{"", "NA", "NaN", "N/A", "NULL", "#N/A", "<NA>", `\N`}, missingWords[:]...)
	case "0":
		return []string{name, "0.0", "false", "False", "FALSE"}
	case "1":
		return []string{name, "1.0", "true", "True", "TRUE"}
	}
	if _, isValue := ParseValue(name); isValue {
		return []string{name}
	}
	return nil
}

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
}{{" K", 1e3}, {" M", 1e6}, {" G", 1e9}, {" T", 1e12}, {" B", 1}, {" kB", 1e3}, {" KB", 1e3}, {" MB", 1e6}, {" GB", 1e9}, {"%", 0.01}}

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
		if isDigit(text[len(text)-1]) {
			break
		}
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
		if len(group) != 3 || leadingDigits(group) != 3 {
			return false
		}
	}
	return true
}

func readDecimal(text string, mark Mark) (r reading) {
	points, separators, signs := 0, 0, 0
	for _, c := range text {
		switch c {
		case '.':
			if points++; points > 1 && mark == Point { // an address
				return r
			}
		case ',', '\'', ' ', '\u00a0', '\u202f':
			separators++
		case '-', '+':
			if signs++; signs > 1 { // only an exponent has one
				return r
			}
		case '0', '1', '2', '3', '4', '5', '6', '7', '8', '9', 'e', 'E':
		default:
			return r
		}
	}
	if separators > 0 || mark == Comma {
		text, r = withoutSeparators(text, mark)
		points = strings.Count(text, ".")
	}
	if points > 1 { // spares the allocation of an error for each address
		return reading{}
	}
	var err error
	r.value, err = strconv.ParseFloat(text, 64)
	r.isValue = err == nil || math.IsInf(r.value, 0)
	return r
}

// withoutSeparators respells a number with a decimal point and no grouping.
func withoutSeparators(text string, mark Mark) (_ string, r reading) {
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
	return text, r
}

// ParseValue reads trimmed text as the reader would in a file with decimal points.
// A missing value is NaN; ok is false for any other text that is not a number.
func ParseValue(text string) (value float64, ok bool) {
	if whole := leadingDigits(text); whole > 0 && whole < 30 && (whole == len(text) || text[whole] == '.' && whole+1+leadingDigits(text[whole+1:]) == len(text)) {
		value, _ = strconv.ParseFloat(text, 64) // the usual case, which cannot fail
		return value, true
	}
	r := readValue(text, Point)
	return r.value, r.isValue
}

// isValue reports whether text is a number or a time.
func isValue(text string) bool {
	_, isTime := parseStamp(text)
	r := readValue(text, probablyPoint)
	return isTime || r.isValue && !math.IsNaN(r.value)
}

// View returns text as a string that is valid only while text is unchanged.
func View(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }
