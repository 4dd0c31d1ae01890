// Package table reads logs into typed cells, on all cores.
//
// A source is cut into chunks of whole records, each chunk is parsed into a Block, and the blocks come
// out in order: one at a time from Stream, or joined in a Table by Load. Every cell carries its own type,
// so nothing is guessed from a sample and a pipe is read once. What a column is gets decided later, by
// counting its cells.
package table

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Cell is a float32 number or, in the payload of a NaN, a marker or the code of a text.
type Cell uint32

// The markers.
const (
	Missing   Cell = 0x7fc00000 + iota
	Instant        // a date or time; its value is in the column's clock
	OtherText      // text that did not fit in the column's dictionary
	firstText
)

// Number returns the cell of x. NaN is missing, and −0 is 0.
func Number(x float64) Cell {
	if x != x {
		return Missing
	}
	return Cell(math.Float32bits(float32(x) + 0))
}

// TextCell returns the cell of the text with the given code.
func TextCell(code int) Cell { return firstText + Cell(code) }

// IsNumber reports whether c is a number, which may be infinite.
func (c Cell) IsNumber() bool { return int32(c) < int32(Missing) }

// Float is the value of a number, and NaN for any other cell.
func (c Cell) Float() float32 { return math.Float32frombits(uint32(c)) }

// Code is the position of a text in its column's Texts, and negative for any other cell.
func (c Cell) Code() int { return int(int64(int32(c)) - int64(firstText)) }

// Spell writes a cell, given its column's texts.
func (c Cell) Spell(texts []string) string {
	switch {
	case c.IsNumber() && math.Abs(float64(c.Float())) < 1e9:
		return strconv.FormatFloat(float64(c.Float()), 'f', -1, 32)
	case c.IsNumber():
		return strconv.FormatFloat(float64(c.Float()), 'g', -1, 32)
	case c.Code() >= 0:
		return texts[c.Code()]
	case c == Instant:
		return "(a time)"
	case c == OtherText:
		return "(other)"
	}
	return ""
}

// Clean spells each byte that is not UTF-8 as \xNN, so that distinct texts stay distinct.
func Clean(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	var clean strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if r == utf8.RuneError && size == 1 {
			fmt.Fprintf(&clean, `\x%02x`, text[0])
		} else {
			clean.WriteString(text[:size])
		}
		text = text[size:]
	}
	return clean.String()
}

// Truth is the number that a word such as T or no stands for in a column of numbers.
// Such words are kept as text, since in other columns they are names, like the TCP flag F.
func Truth(text string) (value float32, ok bool) {
	for i, word := range [...]string{"f", "t", "no", "yes", "n", "y"} {
		if strings.EqualFold(text, word) {
			return float32(i % 2), true
		}
	}
	return 0, false
}
