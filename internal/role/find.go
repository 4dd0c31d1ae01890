package role

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/rarebit/internal/table"
)

// None in place of a column's name says that no column has the role.
const None = "none"

// Named returns the position of a column that the user named with a flag.
func Named(t *table.Table, flag, name string) (int, error) {
	if c := t.Find(name); c >= 0 {
		return c, nil
	}
	const shown = 40
	names := t.Names()
	if similar := slices.DeleteFunc(slices.Clone(names), func(n string) bool { return !strings.Contains(table.Key(n), table.Key(name)) }); len(similar) > 0 {
		names = similar
	}
	if len(names) > shown {
		names = slices.Concat(names[:shown/2], []string{"..."}, names[len(names)-shown/2:])
	}
	return -1, UnknownColumnError{fmt.Errorf("there is no column %q for %s; choose from %s", name, flag, strings.Join(names, ", "))}
}

// UnknownColumnError is the error of Named.
type UnknownColumnError struct{ error }

// ErrNoLabel says that no column looks like a label.
var ErrNoLabel = errors.New("no column looks like a label; name it with --label, by name or position")

func holds(t *table.Table, c int, test func(value string) bool) bool {
	const fewValues = 1000
	texts := t.Columns[c].Texts
	return len(texts) <= fewValues && slices.ContainsFunc(texts, func(text string) bool { return test(canonical(text)) })
}

// FindLabels reads the label column. Plainer names win, and equals must agree on every record.
func FindLabels(t *table.Table, rule Rule) (*Labels, error) {
	for tier, suits := range []func(c int, key string) bool{
		func(_ int, key string) bool { return among(key, "label|labels") },
		func(_ int, key string) bool { return among(key, "class") },
		func(_ int, key string) bool {
			return among(strings.TrimPrefix(strings.TrimPrefix(key, "is"), "_"), "attack|malicious|anomaly|anomalous|malware|intrusion|fraud|target|y|ground_truth|verdict|outcome")
		},
		func(c int, _ string) bool { return namesLabel(t.Columns[c].Name) },
		func(c int, _ string) bool { return holds(t, c, saysNormal) },
	} {
		var found []*Labels
		for c, column := range t.Columns {
			if !suits(c, table.Key(column.Name)) {
				continue
			}
			l, err := ReadLabels(t, c, rule)
			if tier < 2 && err != nil {
				return nil, err
			}
			if tier < 2 || err == nil && l.Check(rule) == nil && (len(l.Values) == 2 || len(t.Columns[c].Texts) > 0 || tier == 3) {
				found = append(found, l)
			}
		}
		if len(found) == 0 {
			continue
		}
		if slices.ContainsFunc(found, func(l *Labels) bool { return !slices.Equal(l.Classes, found[0].Classes) }) {
			var names []string
			for _, l := range found {
				names = append(names, t.Columns[l.Column].Name)
			}
			return nil, fmt.Errorf("columns %s all look like labels, and they disagree; choose one with --label", strings.Join(names, ", "))
		}
		return found[0], nil
	}
	return nil, ErrNoLabel
}

// FindFamily returns the column that names the kinds of attack, or −1: the label if it names several,
// or else a second label that tells attacks apart and has one value for all normal records.
func FindFamily(t *table.Table, l *Labels) int {
	var kinds []string
	for _, v := range l.Values {
		if v.Meaning == Attack.String() && !slices.Contains(kinds, canonical(v.Value)) {
			kinds = append(kinds, canonical(v.Value))
		}
	}
	if len(kinds) > 1 {
		return l.Column
	}
	for _, suits := range []func(name string) bool{namesFamily, namesLabel, mayNameLabel} {
		for c, column := range t.Columns {
			if c != l.Column && len(column.Texts) > 0 && suits(column.Name) && followsLabel(t.Cells(c), l.Classes, true) {
				return c
			}
		}
	}
	if len(kinds) == 1 && !among(kinds[0], "1|t|y|yes|attack|attacker|malicious|anomaly|anomalous|abnormal|positive|bad|intrusion") {
		return l.Column
	}
	return -1
}

// followsLabel reports whether all normal records have one value, and some attacks another.
// If strict is set, most attacks must.
func followsLabel(cells []table.Cell, classes []Class, strict bool) bool {
	first := slices.Index(classes, Normal)
	if first < 0 {
		return true
	}
	attacks, marked := 0, 0
	for i, cell := range cells {
		switch {
		case classes[i] == Normal && cell != cells[first]:
			return false
		case classes[i] == Attack && cell != cells[first]:
			marked++
			fallthrough
		case classes[i] == Attack:
			attacks++
		}
	}
	return marked > 0 && (!strict || 2*marked > attacks)
}

// FindClock returns the column that dates the first rows, or −1. Of several, it takes one that dates
// the most records, has times of day, and marks a start rather than an end.
func FindClock(t *table.Table, rows int) int {
	best, bestMerit := -1, 0
	for c, column := range t.Columns {
		dates, withHour := t.Timed(c, rows)
		if 10*dates < 9*rows && (2*dates < rows || !namesClock(column.Name)) {
			continue
		}
		merit := 1
		for _, good := range []bool{dates == rows, withHour, !table.HasWord(column.Name, "end last ltime etime endtime expires after"), namesClock(column.Name)} {
			if merit *= 2; good {
				merit++
			}
		}
		if merit > bestMerit {
			best, bestMerit = c, merit
		}
	}
	if best < 0 { // a column that can only be a clock, though it holds no dates that we know
		return slices.IndexFunc(t.Columns, func(c *table.Column) bool {
			return among(table.Key(c.Name), "ts|timestamp|@timestamp|datetime|date_time")
		})
	}
	return best
}
