package score

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"example.com/rarebit/internal/engine"
	"example.com/rarebit/internal/fault"
	"example.com/rarebit/internal/safetext"
)

// collector holds lines back until the input ends.
type collector interface {
	add(w *worker, s *engine.Scored) error
	appendAll(text []byte) []byte
}

// hold returns a line that outlives its batch.
func (f *format) hold(w *worker, s *engine.Scored, row int) line {
	l := f.line(w, s, row, true)
	l.kept = slices.Clone(l.kept)
	return l
}

// top keeps the highest scores. Of equal ones, it keeps the first.
type top struct {
	*format
	lines []line
	floor *float32 // the lowest score that is kept, once there are enough
}

func (t *top) takes(score float32) bool {
	return (t.floor == nil || score > *t.floor) && (!t.Alerts || t.model.Alerts(score))
}

func (t *top) add(w *worker, s *engine.Scored) error {
	var rows []int
	for row, bad := range s.All() {
		if bad == nil && t.takes(s.Scores[row]) {
			rows = append(rows, row)
		}
	}
	slices.SortStableFunc(rows, func(a, b int) int { return cmp.Compare(s.Scores[b], s.Scores[a]) })
	for _, row := range rows[:min(len(rows), t.Top)] {
		t.lines = append(t.lines, t.hold(w, s, row))
	}
	if len(t.lines)/2 >= t.Top {
		t.trim()
	}
	return nil
}

func (t *top) trim() {
	slices.SortStableFunc(t.lines, func(a, b line) int { return cmp.Compare(b.score, a.score) })
	if len(t.lines) >= t.Top {
		t.lines = t.lines[:t.Top]
		t.floor = new(t.lines[t.Top-1].score)
	}
}

func (t *top) appendAll(text []byte) []byte {
	t.trim()
	for k := range t.lines {
		text = t.appendLine(t.open(text), &t.lines[k])
	}
	return text
}

// MaxGroups is the limit on the distinct values of GroupBy.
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

func (g *groups) of(value string) *group {
	one := g.byValue[value]
	if one == nil {
		one = new(group)
		g.byValue[value] = one
	}
	return one
}

func (g *groups) add(w *worker, s *engine.Scored) error {
	worst := map[*group]int{} // the row of each group's highest alert in this batch
	for row, bad := range s.All() {
		if bad != nil {
			continue
		}
		one := g.of(w.Text(row, len(g.Keep)))
		one.records++
		if !g.model.Alerts(s.Scores[row]) {
			continue
		}
		one.alerts++
		if highest, found := worst[one]; !found || s.Scores[row] > s.Scores[highest] {
			worst[one] = row
		}
	}
	for one, row := range worst {
		if one.worst == nil || s.Scores[row] > one.worst.score {
			one.worst = new(g.hold(w, s, row))
		}
	}
	if len(g.byValue) > MaxGroups {
		return fault.Errorf("the values of column %q are %w of %d groups; group by a coarser column", g.GroupBy, fault.ErrLimit, MaxGroups)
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
			text = fmt.Appendf(appendMember(g.open(text), g.GroupBy, value), `,"alerts":%d,"records":%d,`, one.alerts, one.records)
		} else {
			text = fmt.Appendf(safetext.AppendCell(text, value), ",%d,%d,", one.alerts, one.records)
		}
		text = g.appendLine(text, one.worst)
	}
	return text
}
