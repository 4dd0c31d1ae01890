// Package role decides what each column of a log is for, and what its labels mean.
// The rules read names and content, and know no data set.
package role

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"example.com/rarebit/internal/spill"
	"example.com/rarebit/internal/table"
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

// Rule is the user's word on what a label's values mean. Values are compared without regard to
// letter case or a final full stop.
type Rule struct {
	Normal []string `json:"normal,omitempty"`
	Attack []string `json:"attack,omitempty"`
	Ignore []string `json:"ignore,omitempty"`
}

// canonical is the form in which label values are compared. A missing value is empty.
func canonical(value string) string {
	value = strings.TrimSpace(norm.NFKC.String(value))
	if x, ok := table.ParseValue(value); ok {
		return table.Number(x).Spell(nil)
	}
	return strings.ToLower(tidy(value))
}

// tidy removes what surrounds a name: KDD's full stop, and the b'…' that Python leaves.
func tidy(value string) string {
	if len(value) > 3 && strings.HasPrefix(value, "b'") && strings.HasSuffix(value, "'") {
		value = value[2 : len(value)-1]
	}
	return cmp.Or(strings.TrimSuffix(value, "."), value)
}

func listed(values []string, value string) bool {
	return slices.ContainsFunc(values, func(v string) bool { return canonical(v) == value })
}

func among(value, list string) bool { return strings.Contains("|"+list+"|", "|"+value+"|") }

// saysNormal is true for words that mean normal traffic wherever they stand.
func saysNormal(value string) bool {
	return table.HasWord(value, "normal benign legitimate") && !table.HasWord(value, "not non un") || among(value, "benigntraffic|normaltraffic")
}

func meansNormal(value string) bool {
	return saysNormal(value) || among(value, "0|-1|f|n|no|none|negative|clean|good|legit|ok|safe|ham|harmless|natural|fp|nonattack|noattack") ||
		table.HasWord(value, "no non not") && table.HasWord(value, "attack attacks malicious malware threat anomaly anomalous intrusion fraud") ||
		slices.Equal(table.Words(value), []string{"false", "positive"})
}

func meansUnknown(value string) bool {
	return table.HasWord(value, "background unknown outlier unlabeled unlabelled unclassified undetermined undecided pending tbd") || among(value, "|no label|no_label|nolabel|needlabel|needmanuallabel")
}

// Names reports whether the rule lists a value.
func (r Rule) Names(value string) bool {
	return listed(slices.Concat(r.Normal, r.Attack, r.Ignore), canonical(value))
}

// Meaning is the class of a label's value.
func (r Rule) Meaning(value string) Class {
	switch value = canonical(value); {
	case listed(r.Ignore, value):
		return Ignored
	case listed(r.Normal, value):
		return Normal
	case listed(r.Attack, value):
		return Attack
	case meansUnknown(value) || r.Normal != nil && r.Attack != nil:
		return Ignored
	case r.Attack != nil || r.Normal == nil && meansNormal(value):
		return Normal
	}
	return Attack
}

// Value is one value of a label column.
type Value struct {
	Value   string `json:"value"`
	Meaning string `json:"meaning"`
	Records int    `json:"records"`
}

// Labels is a label column, read.
type Labels struct {
	Column  int
	Classes []Class // of each record
	Values  []Value // commonest first
}

// MaxLabelValues is the limit on the distinct values of a label or family column.
const MaxLabelValues = 10_000

// mapCells replaces each cell by what f gives for it, calling f once for each distinct one.
func mapCells[T any](space *spill.Space, cells []table.Cell, f func(table.Cell) T) []T {
	out, known := spill.MustMake[T](space, len(cells)), map[table.Cell]T{}
	for i, cell := range cells {
		if i > 0 && cell == cells[i-1] {
			out[i] = out[i-1]
			continue
		}
		value, found := known[cell]
		if !found {
			value = f(cell)
			known[cell] = value
		}
		out[i] = value
	}
	return out
}

// ReadLabels applies a rule to column c.
func ReadLabels(t *table.Table, c int, rule Rule) (*Labels, error) {
	cells, texts := t.Cells(c), t.Columns[c].Texts
	counts := table.TallyUpTo(cells, MaxLabelValues)
	if len(counts) > MaxLabelValues {
		return nil, fmt.Errorf("column %q has values over the limit of %d for a label; name another with --label", t.Columns[c].Name, MaxLabelValues)
	}
	l := &Labels{Column: c, Classes: mapCells(t.Space, cells, func(cell table.Cell) Class { return rule.Meaning(cell.Spell(texts)) })}
	for _, count := range counts {
		value := count.Cell.Spell(texts)
		l.Values = append(l.Values, Value{value, rule.Meaning(value).String(), count.Count})
	}
	return l, nil
}

func (l *Labels) has(value string) bool {
	return slices.ContainsFunc(l.Values, func(v Value) bool { return canonical(v.Value) == canonical(value) })
}

// List names the commonest values.
func (l *Labels) List() string {
	const shown = 12
	var names []string
	for _, v := range l.Values[:min(len(l.Values), shown)] {
		names = append(names, fmt.Sprintf("%.40s", cmp.Or(v.Value, "(empty)")))
	}
	if slices.Sort(names); len(l.Values) > shown {
		names = append(names, "...")
	}
	return strings.Join(names, ", ")
}

// Count returns the number of records of a class.
func (l *Labels) Count(class Class) (n int) {
	for _, v := range l.Values {
		if v.Meaning == class.String() {
			n += v.Records
		}
	}
	return n
}

// Check returns an error unless the labels are fit to learn from under the rule.
func (l *Labels) Check(rule Rule) error {
	for _, value := range slices.Concat(rule.Normal, rule.Attack) {
		if !l.has(value) {
			return fmt.Errorf("no record has the value %q; the values are %s", value, l.List())
		}
	}
	fractional := slices.ContainsFunc(l.Values, func(v Value) bool {
		x, ok := table.ParseValue(v.Value)
		return ok && v.Meaning != Ignored.String() && x-math.Floor(x) > 0
	})
	switch guessed := rule.Normal == nil && rule.Attack == nil; {
	case guessed && l.Count(Normal) == 0 && len(l.Values) > 1:
		return fmt.Errorf("none of %s is known to mean normal traffic; name it with --normal, or the attacks with --attack", l.List())
	case guessed && l.has("0") && l.has("-1") && rule.Meaning("0") == rule.Meaning("-1"):
		return fmt.Errorf("of %s, both 0 and -1 could mean normal traffic; say which with --normal, and leave the other out with --ignore", l.List())
	case guessed && fractional:
		return fmt.Errorf("%s look like measurements, not labels; name another column with --label", l.List())
	case l.Count(Normal) == 0 || l.Count(Attack) == 0:
		return fmt.Errorf("there is one class only (%d normal records and %d attacks, from the values %s); add records of the other, or check --normal and --attack", l.Count(Normal), l.Count(Attack), l.List())
	}
	return nil
}

// Families names the kind of each attack.
type Families struct {
	Column int
	Names  []string
	Of     []int32 // for each record, a position in Names, or −1 if it is no attack
}

// ReadFamilies takes the attacks' kinds from column c.
func ReadFamilies(t *table.Table, c int, classes []Class) (*Families, error) {
	f, places, known := &Families{Column: c, Of: spill.MustMake[int32](t.Space, t.Rows)}, map[string]int32{}, map[table.Cell]int32{}
	for i, cell := range t.Cells(c) {
		if f.Of[i] = -1; classes[i] != Attack {
			continue
		}
		place, found := known[cell]
		if !found {
			name := cmp.Or(tidy(cell.Spell(t.Columns[c].Texts)), "(unnamed)")
			if place, found = places[strings.ToLower(name)]; !found {
				place, f.Names = int32(len(f.Names)), append(f.Names, name)
			}
			if known[cell], places[strings.ToLower(name)] = place, place; len(f.Names) > MaxLabelValues {
				return nil, fmt.Errorf("column %q has values over the limit of %d families; name another with --family", t.Columns[c].Name, MaxLabelValues)
			}
		}
		f.Of[i] = place
	}
	return f, nil
}
