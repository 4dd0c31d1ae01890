package schema

import (
	"cmp"
	"slices"
	"strings"

	"example.com/rarebit/internal/cell"
	"example.com/rarebit/internal/known"
	"golang.org/x/text/unicode/norm"
)

// Class is what a label means.
type Class int8

// The classes.
const (
	Ignored Class = iota
	Normal
	Attack
)

func (c Class) String() string { return [...]string{"ignored", "normal", "attack"}[c] }

// MarshalText implements encoding.TextMarshaler.
func (c Class) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

// Rule is the user's word on what a label's values mean. Values are compared without regard to
// letter case or a final full stop.
type Rule struct {
	Normal []string `json:"normal,omitempty"`
	Attack []string `json:"attack,omitempty"`
	Ignore []string `json:"ignore,omitempty"`
	// Rounded compares numbers as float32, however they are spelled. Models of format version 1 read labels so.
	Rounded bool `json:"rounded,omitempty"`
}

// canonical is the form in which label values are compared. A missing value is empty.
func canonical(value string) string {
	key := cell.Parse(norm.NFKC.String(value)).Key()
	if key.Kind != cell.Text {
		return key.String()
	}
	return strings.ToLower(tidy(key.Text()))
}

// tidy removes what surrounds a name: KDD's full stop, and the b'…' that Python leaves.
func tidy(value string) string {
	if len(value) > 3 && strings.HasPrefix(value, "b'") && strings.HasSuffix(value, "'") {
		value = value[2 : len(value)-1]
	}
	return cmp.Or(strings.TrimSuffix(value, "."), value)
}

// same reports whether two of a label's values are one.
func (r Rule) same(a, b string) bool {
	if r.Rounded {
		a, b = cell.Parse(a).Blurred().String(), cell.Parse(b).Blurred().String()
	}
	return canonical(a) == canonical(b)
}

func (r Rule) listed(values []string, value string) bool {
	return slices.ContainsFunc(values, func(v string) bool { return r.same(v, value) })
}

// IsGuess reports whether the rule names neither side, so that the values must speak for themselves.
func (r Rule) IsGuess() bool { return r.Normal == nil && r.Attack == nil }

// Names reports whether the rule lists a value.
func (r Rule) Names(value string) bool {
	return r.listed(slices.Concat(r.Normal, r.Attack, r.Ignore), value)
}

// Meaning is the class of a label's value.
func (r Rule) Meaning(value string) Class {
	value = canonical(value)
	switch {
	case r.listed(r.Ignore, value):
		return Ignored
	case r.listed(r.Normal, value):
		return Normal
	case r.listed(r.Attack, value):
		return Attack
	case known.MeansUnknown(value) || r.Normal != nil && r.Attack != nil:
		return Ignored
	case r.Attack != nil:
		return Normal
	case r.Normal == nil && known.MeansNormal(cell.Parse(value).Unspelled().String()): // 00 means what 0 does
		return Normal
	}
	return Attack
}

// saysNormal is true for words that mean normal traffic in whatever column they stand.
func saysNormal(v cell.Value) bool {
	return v.Kind == cell.Text && known.SaysNormal(canonical(v.Text()))
}

// holdsNormal reports whether a sample has few texts, and one of them says normal.
func holdsNormal(sample cell.Column) bool {
	const fewValues = 1000
	if sample.Pool.Texts() > fewValues {
		return false
	}
	for place := range sample.Pool.Texts() {
		if saysNormal(cell.Spelled(cell.Text, sample.Pool.Text(place))) {
			return true
		}
	}
	return false
}
