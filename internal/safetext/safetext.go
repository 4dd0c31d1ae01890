// Package safetext keeps the text of logs, which attackers write, from acting on a terminal or a spreadsheet.
package safetext

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

func isActive(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' || r == '\x7f'
	}
	return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) || r == '\u2028' || r == '\u2029' || r == utf8.RuneError
}

// Printable spells out control characters, line breaks among them, as Go escapes.
func Printable(text string) string {
	if !strings.ContainsFunc(text, isActive) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		if isActive(r) {
			quoted := strconv.QuoteRuneToASCII(r)
			out.WriteString(quoted[1 : len(quoted)-1])
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// AppendCell appends a CSV cell that a spreadsheet shows as text: one that would be taken for a formula
// gets an apostrophe in front (OWASP, "CSV Injection"). Plain numbers stay as they are.
func AppendCell(line []byte, text string) []byte {
	text = Printable(text)
	if looksLikeFormula(text) {
		text = "'" + text
	}
	if !strings.ContainsAny(text, `,;"`) {
		return append(line, text...)
	}
	// A spreadsheet that splits at semicolons would find a new cell after each one.
	for _, opener := range []string{"=", "+", "-", "@"} {
		text = strings.ReplaceAll(text, ";"+opener, ";'"+opener)
	}
	line = append(line, '"')
	line = append(line, strings.ReplaceAll(text, `"`, `""`)...)
	return append(line, '"')
}

func looksLikeFormula(text string) bool {
	start := strings.TrimLeft(text, ` "`)
	if start == "" || text == "-" {
		return false
	}
	first, _ := utf8.DecodeRuneInString(start)
	if !strings.ContainsRune("=+-@＝＋－＠", first) {
		return false
	}
	_, err := strconv.ParseFloat(text, 64)
	return err != nil
}

// JSON is json.Marshal, with the control characters that JSON allows escaped too.
func JSON(value any) ([]byte, error) {
	text, err := json.Marshal(value)
	if err != nil || !strings.ContainsFunc(string(text), isActive) {
		return text, err
	}
	var out []byte
	for _, r := range string(text) {
		if isActive(r) && utf16.RuneLen(r) == 1 {
			out = fmt.Appendf(out, `\u%04x`, r)
		} else {
			out = utf8.AppendRune(out, r)
		}
	}
	return out, nil
}

// AppendString appends what JSON gives for a string.
func AppendString(line []byte, text string) []byte {
	needsEscape := func(r rune) bool { return isActive(r) || r == '"' || r == '\\' || r == '<' || r == '>' || r == '&' }
	if strings.ContainsFunc(text, needsEscape) {
		quoted, _ := JSON(text) // a string cannot fail
		return append(line, quoted...)
	}
	line = append(line, '"')
	line = append(line, text...)
	return append(line, '"')
}
