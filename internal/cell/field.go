package cell

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Declared is what a file says of a column.
type Declared int

// The declarations. Delimited text and JSON make none.
const (
	Undeclared Declared = iota
	AsQuantity
	AsCategory
	AsAddress
	AsTime
)

// Field is a column as a file describes it.
type Field struct {
	Name     string
	Declared Declared
}

// Names lists the fields' names.
func Names(fields []Field) []string {
	names := make([]string, len(fields))
	for c, field := range fields {
		names[c] = field.Name
	}
	return names
}

// Fold returns the form in which names are compared: in lower case, with underscores for spaces.
func Fold(name string) string { return string(AppendFold(make([]byte, 0, 64), name)) }

// AppendFold appends Fold(name).
func AppendFold(folded []byte, name string) []byte {
	for _, r := range strings.TrimSpace(name) {
		if r == ' ' {
			r = '_'
		}
		folded = utf8.AppendRune(folded, unicode.ToLower(r))
	}
	return folded
}

// Listed reports whether a name is among the names, once all are folded.
func Listed(names []string, name string) bool {
	if len(names) == 0 {
		return false
	}
	folded := Fold(name)
	return slices.ContainsFunc(names, func(other string) bool { return Fold(other) == folded })
}

// Index finds columns by name.
type Index map[string][]indexed

type indexed struct {
	name   string
	column int
}

// NewIndex returns the index of the fields.
func NewIndex(fields []Field) Index {
	x := make(Index, len(fields))
	for c, field := range fields {
		folded := Fold(field.Name)
		x[folded] = append(x[folded], indexed{field.Name, c})
	}
	return x
}

// All returns the column of exactly that name, and then those that differ only by folding. Twins are names that
// are known to be columns in their own right, such as Status beside status: one never stands in for another.
func (x Index) All(name string, twins []string) []int {
	var columns []int
	for _, field := range x[Fold(name)] {
		if field.name == name {
			columns = slices.Insert(columns, 0, field.column)
		} else if !areTwins(field.name, name, twins) {
			columns = append(columns, field.column)
		}
	}
	return columns
}

// Find returns the first of All, or −1. It does not allocate.
func (x Index) Find(name string, twins []string) int {
	var buffer [128]byte
	found := -1
	for _, field := range x[string(AppendFold(buffer[:0], name))] {
		if field.name == name {
			return field.column
		}
		if found < 0 && !areTwins(field.name, name, twins) {
			found = field.column
		}
	}
	return found
}

// Lookalikes returns each group of columns whose names differ only by folding.
func (x Index) Lookalikes() (groups [][]int) {
	for _, fields := range x {
		if len(fields) > 1 {
			groups = append(groups, x.All(fields[0].name, nil))
		}
	}
	return groups
}

func areTwins(a, b string, twins []string) bool {
	return slices.Contains(twins, a) && slices.Contains(twins, b)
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
