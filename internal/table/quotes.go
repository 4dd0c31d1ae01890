package table

import (
	"bytes"
	"strings"
)

// quoting is a way to wrap cells that hold separators.
//
// A quote opens a cell only at its start, and only if a matching quote ends the cell. Any other quote is
// text, so one stray quote in a log spoils at most its own line.
type quoting int

const (
	noQuotes     quoting = iota
	doubleQuotes         // RFC 4180: "a ""b""", which may span lines
	arffQuotes           // 'a \'b\'' or "a", within a line
)

// next returns the position of the first quote in text, or −1.
func (q quoting) next(text []byte) int {
	switch q {
	case doubleQuotes:
		return bytes.IndexByte(text, '"')
	case arffQuotes:
		return bytes.IndexAny(text, `'"`)
	case noQuotes:
	}
	return -1
}

// closing returns the position of the quote that matches the one at text[0], or −1 if the text ends first.
// If the line ends first where that is not allowed, it returns the position of the line break.
func (q quoting) closing(text string) int {
	for i := 1; i < len(text); i++ {
		if q == arffQuotes {
			if text[i] == '\\' && i+1 < len(text) && text[i+1] != '\n' {
				i++
			} else if text[i] == text[0] || text[i] == '\n' {
				return i
			}
			continue
		}
		ahead := strings.IndexByte(text[i:], '"')
		if i += ahead + 1; ahead < 0 {
			break
		}
		if i == len(text) || text[i] != '"' {
			return i - 1
		}
	}
	return -1
}

// spans calls visit for each quoted cell of text, which ends with a line break. It returns the position of
// a quote that is still open at the end, or −1. If final is set, such a quote is text.
func (q quoting) spans(text []byte, separator byte, final bool, visit func(opening, closing int)) int {
	bounds := func(c byte) bool { return c == separator || c == '\n' }
	for at := 0; ; at++ {
		ahead := q.next(text[at:])
		if ahead < 0 {
			return -1
		}
		at += ahead
		before := at - 1
		for before >= 0 && text[before] == ' ' && separator != ' ' {
			before--
		}
		if before >= 0 && !bounds(text[before]) {
			continue
		}
		length := q.closing(View(text[at:]))
		if length < 0 && !final {
			return at
		}
		if length < 0 || text[at+length] == '\n' {
			continue
		}
		after := at + length + 1
		for text[after] == '\r' || text[after] == ' ' && separator != ' ' {
			after++
		}
		if bounds(text[after]) {
			visit(at, at+length)
			at += length
		}
	}
}

// wholeRecords returns the length of the records of text that are complete.
func (q quoting) wholeRecords(text []byte, separator byte, final bool) int {
	open := q.spans(text, separator, final, func(int, int) {})
	if open < 0 {
		return len(text)
	}
	lineStart, searched := 0, 0
	advance := func(opening, closing int) {
		if i := bytes.LastIndexByte(text[searched:opening], '\n'); i >= 0 {
			lineStart = searched + i + 1
		}
		searched = closing
	}
	q.spans(text, separator, final, advance)
	advance(open, open)
	return lineStart
}

var arffEscapes = strings.NewReplacer(`\\`, `\`, `\'`, `'`, `\"`, `"`, `\n`, "\n", `\t`, "\t", `\r`, "\r", `\%`, "%")

// unwrap removes the quotes of a trimmed cell.
func (q quoting) unwrap(cell string) (string, Repair) {
	switch {
	case cell == "" || cell[0] != '"' && (cell[0] != '\'' || q != arffQuotes):
		return cell, intact
	case q.closing(cell) != len(cell)-1:
		return cell, StrayQuote
	case q == arffQuotes:
		return arffEscapes.Replace(cell[1 : len(cell)-1]), intact
	}
	return strings.ReplaceAll(cell[1:len(cell)-1], `""`, `"`), intact
}
