// Package known is what rarebit knows of logs beforehand: the names that columns go by, the words in labels, and
// the layouts of files without a header. All of it is here, as data.
package known

import (
	"slices"
	"strings"
	"unicode"

	"example.com/rarebit/internal/cell"
)

// Set is a set of words or folded names.
type Set map[string]bool

func set(lists ...string) Set {
	s := Set{}
	for _, word := range strings.Fields(strings.Join(lists, " ")) {
		s[word] = true
	}
	return s
}

// HasName reports whether a name, once folded, is in the set.
func (s Set) HasName(name string) bool { return s[cell.Fold(name)] }

// HasWordOf reports whether one of a name's words is in the set.
func (s Set) HasWordOf(name string) bool { return s.hasAny(Words(name)) }

func (s Set) hasAny(words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return s[word] })
}

// Words splits a name at punctuation, digits and changes of case: "sMACs_2" gives s, macs, 2.
func Words(name string) []string {
	var words []string
	start, previous := 0, '_'
	for i, r := range name + "_" {
		wasInWord := inWord(previous)
		breaks := !inWord(r) || unicode.IsDigit(r) != unicode.IsDigit(previous) || unicode.IsUpper(r) && unicode.IsLower(previous)
		if wasInWord && breaks {
			words = append(words, strings.ToLower(name[start:i]))
		}
		if !wasInWord || breaks {
			start = i
		}
		previous = r
	}
	return words
}

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
