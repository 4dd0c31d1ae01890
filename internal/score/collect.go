package score

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"example.com/rarebit/internal/safetext"
	"example.com/rarebit/internal/table"
)

// collector holds lines back until the input ends.
type collector interface {
	add(w *worker, s *Scored) error
	appendAll(text []byte) []byte
}

func (w *worker) hold(f *format, s *Scored, row int) line {
	l := w.line(f, s, row, true)
	l.kept = slices.Clone(l.kept)
	return l
}

// top keeps the highest scores. Of equal ones, it keeps the first.
type top struct {
	*format
	lines []line
	floor *float32 // the lowest score that is kept, once there are enough
}

func (t *top) add(w *worker, s *Scored) error {
	var rows []int
	for row, score := range s.Scores {
		if s.Faults[row] == nil && (t.floor == nil || score > *t.floor) && (!t.Alerts || score >= t.model.Threshold) {
			rows = append(rows, row)
		}
	}
	slices.SortStableFunc(rows, func(a, b int) int { return cmp.Compare(s.Scores[b], s.Scores[a]) })
	for _, row := range rows[:min(len(rows), t.Top)] {
		t.lines = append(t.lines, w.hold(t.format, s, row))
	}
	if len(t.lines)/2 >= t.Top {
		t.trim()
	}
	return nil
}

func (t *top) trim() {
	slices.SortStableFunc(t.lines, func(a, b line) int { return cmp.Compare(b.score, a.score) })
	if len(t.lines) >= t.Top {
		t.lines, t.floor = t.lines[:t.Top], new(t.lines[t.Top-1].score)
	}
}

func (t *top) appendAll(text []byte) []byte {
	t.trim()
	for k := range t.lines {
		text = t.appendLine(t.open(text), &t.lines[k])
	}
	return text
}

// MaxGroups is the limit on the distinct values of --group-by.
const MaxGroups = 2_000_000

// groups folds the alerts of each value into the one with the highest score.
type groups struct {
	*format
	byValue map[string]*group
}

type group struct {
	records, alerts int
	worst           *line
}

func (g *groups) add(w *worker, s *Scored) error {
	worst := map[*group]int{}
	for row, score := range s.Scores {
		if s.Faults[row] != nil {
			continue
		}
		value := w.cell(s, len(g.Keep), row)
		one := g.byValue[value]
		if one == nil {
			one = new(group)
			g.byValue[value] = one
		}
		if one.records++; score >= g.model.Threshold {
			if best, found := worst[one]; (!found || score > s.Scores[best]) && (one.worst == nil || score > one.worst.score) {
				worst[one] = row
			}
			one.alerts++
		}
	}
	for one, row := range worst {
		one.worst = new(w.hold(g.format, s, row))
	}
	if len(g.byValue) > MaxGroups {
		return fmt.Errorf("the values of column %q are %w of %d groups; group by a coarser column", g.GroupBy, table.ErrLimit, MaxGroups)
	}
	return nil
}

func (g *groups) appendAll(text []byte) []byte {
	maps.DeleteFunc(g.byValue, func(_ string, one *group) bool { return one.alerts == 0 })
	values := slices.SortedFunc(maps.Keys(g.byValue), func(a, b string) int {
		return cmp.Or(cmp.Compare(g.byValue[b].worst.score, g.byValue[a].worst.score), cmp.Compare(a, b))
	})
	if g.Top > 0 {
		values = values[:min(len(values), g.Top)]
	}
	for _, value := range values {
		one := g.byValue[value]
		if g.JSON {
			text = appendJSON(append(appendJSON(g.open(text), memberName(g.GroupBy)), ':'), value)
			text = fmt.Appendf(text, `,"alerts":%d,"records":%d,`, one.alerts, one.records)
		} else {
			text = fmt.Appendf(safetext.AppendCell(text, value), ",%d,%d,", one.alerts, one.records)
		}
		text = g.appendLine(text, one.worst)
	}
	return text
}
