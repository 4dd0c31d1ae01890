package pipeline

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"example.com/rarebit/internal/metric"
	"example.com/rarebit/internal/role"
	"example.com/rarebit/internal/spill"
	"example.com/rarebit/internal/table"
)

// Log is a table whose label, clock, families and weights are known.
type Log struct {
	*table.Table
	Labels   *role.Labels
	Families *role.Families // nil if there are none
	Clock    *table.Clock   // likewise
	Weights  []float32      // likewise
	Counts   []float32      // how many records each stands for; nil unless the log is a cluster's sample
	Roles    map[int]string
	Notes    []string // what the user should know of how the data was taken

	input       *Input
	leadingRows int // the records of the main paths, before those of --valid, --test or --trained-on
}

func (l *Log) notef(format string, args ...any) {
	l.Notes = append(l.Notes, fmt.Sprintf(format, args...))
}

// fault places an error at the log's files.
func (l *Log) fault(err error) error {
	if err == nil || errors.As(err, new(*table.Error)) {
		return err
	}
	return &table.Error{File: l.Place(), Err: err}
}

func load(ctx context.Context, paths, further []string, in *Input) (*Log, error) {
	o := in.Options
	if strings.EqualFold(o.Time, role.None) {
		o.Time = ""
	}
	o.SkipNested = in.Drop
	t, err := table.Load(ctx, slices.Concat(paths, further), &o)
	if err != nil {
		return nil, err
	}
	if in.Labels != "" {
		labels, err := table.Load(ctx, []string{in.Labels}, &table.Options{Columns: []string{"label"}, Wide: o.Wide, Space: o.Space})
		if err == nil {
			err = t.Join(labels)
		}
		if err != nil {
			return nil, err
		}
	}
	l := &Log{Table: t, Roles: map[int]string{}, input: in}
	if t.Space.Spilled() {
		l.notef("The log does not fit in %d MiB of memory, so it was kept in temporary files.", t.Space.Limit()>>20)
	}
	for _, file := range t.Files {
		if file.Path < len(paths) {
			l.leadingRows += file.Rows
		}
		if file.Borrowed {
			l.notef("%s has no header, so its columns are read in the order of the training file.", file.Name)
		}
	}
	return l, nil
}

// column returns the column that a flag names, or what find gives if it is empty. −1 means none.
func (l *Log) column(flag, name string, find func() int) (int, error) {
	switch {
	case name == "":
		return find(), nil
	case strings.EqualFold(name, role.None) && l.Find(name) < 0:
		return -1, nil
	}
	return role.Named(l.Table, flag, name)
}

func (l *Log) columns(flag string, names []string) ([]int, error) {
	var columns []int
	for _, name := range names {
		if slices.ContainsFunc(l.Files, func(f *table.File) bool { return slices.Contains(f.Nested, table.Key(name)) }) { // never read
			continue
		}
		c, err := role.Named(l.Table, flag, name)
		if err != nil {
			return nil, err
		}
		columns = append(columns, c)
	}
	return columns, nil
}

func (l *Log) readLabels() (err error) {
	c, err := l.column("--label", l.input.Label, func() int { return -1 })
	switch {
	case err != nil:
		return err
	case c >= 0:
		l.Labels, err = role.ReadLabels(l.Table, c, l.input.Rule)
	default:
		l.Labels, err = role.FindLabels(l.Table, l.input.Rule)
	}
	if err != nil {
		return err
	}
	if c, err = l.column("--family", l.input.Family, func() int { return role.FindFamily(l.Table, l.Labels) }); err == nil && c >= 0 {
		l.Roles[c] = role.Family
		l.Families, err = role.ReadFamilies(l.Table, c, l.Labels.Classes)
	}
	l.Roles[l.Labels.Column] = role.Label
	return err
}

// checkLabels requires labels that can be learnt from, in every file.
func (l *Log) checkLabels() error {
	if l.Labels == nil {
		return nil
	}
	name := l.Columns[l.Labels.Column].Name
	for _, file := range l.Files {
		if file.Rows > 0 && !file.Has[l.Labels.Column] && !file.Keyed {
			return &table.Error{File: file.Name, Err: fmt.Errorf("there is no column %q, which holds the labels; give files of one layout", name)}
		}
	}
	if err := l.Labels.Check(l.input.Rule); err != nil {
		return fmt.Errorf("column %q: %w", name, err)
	}
	return nil
}

func (l *Log) readClock() error {
	c, err := l.column("--time", l.input.Time, func() int { return role.FindClock(l.Table, l.leadingRows) })
	if err != nil || c < 0 {
		return err
	}
	l.Roles[c] = role.Clock
	if l.Clock, err = l.Table.Clock(c, l.input.Habits); err == nil && l.Clock.Relative {
		l.notef("Column %q holds plain numbers. They order the records, but give no dates.", l.Columns[c].Name)
	} else if err == nil && l.Clock.Note != "" {
		l.notef("Column %q: %s.", l.Columns[c].Name, l.Clock.Note)
	}
	return err
}

func (l *Log) readWeights() error {
	c, err := l.column("--weight", l.input.Weight, func() int { return -1 })
	if err != nil || c < 0 || l.Labels == nil {
		return err
	}
	l.Roles[c], l.Weights = role.Weight, spill.MustMake[float32](l.Space, l.Rows)
	for i, cell := range l.Cells(c)[:l.leadingRows] {
		if l.Weights[i] = cell.Float(); !(l.Weights[i] >= 0 && l.Weights[i] < 1e30) && l.Labels.Classes[i] != role.Ignored {
			return l.ErrorAt(i, fmt.Errorf("column %q: %q is no weight; give a finite number of 0 or more", l.Columns[c].Name, cell.Spell(l.Columns[c].Texts)))
		}
	}
	return nil
}

func (l *Log) fileOf(i int) *table.File {
	k, _ := slices.BinarySearchFunc(l.Files, i, func(f *table.File, i int) int { return f.First + f.Rows - i - 1 })
	return l.Files[k]
}

// IsAttack tells the class of a labelled record.
func (l *Log) IsAttack(i int32) bool { return l.Labels.Classes[i] == role.Attack }

// labelled returns the records of the paths [from, to) that are normal or attacks.
func (l *Log) labelled(from, to int) []int32 {
	files, size := slices.DeleteFunc(slices.Clone(l.Files), func(f *table.File) bool { return f.Path < from || f.Path >= to }), 0
	for _, file := range files {
		size += file.Rows
	}
	rows := spill.MustMake[int32](l.Space, size)[:0]
	for _, file := range files {
		for i := file.First; i < file.First+file.Rows; i++ {
			if l.Labels == nil || l.Labels.Classes[i] != role.Ignored {
				rows = append(rows, int32(i))
			}
		}
	}
	return rows
}

// Tally counts records and attacks.
type Tally struct {
	Records int    `json:"records"`
	Attacks int    `json:"attacks"`
	From    string `json:"from,omitempty"`
	To      string `json:"to,omitempty"`
}

// fewRecords of either class are too few to choose anything by.
const fewRecords = 10

// Decisive reports whether there are enough of both classes for their labels to steer a choice.
func (t Tally) Decisive() bool { return min(t.Attacks, t.Records-t.Attacks) >= fewRecords }

func (l *Log) tally(rows []int32) Tally {
	t := Tally{Records: len(rows), Attacks: table.CountWhere(rows, l.IsAttack)}
	for k := 0; k < len(rows) && l.Counts != nil; k++ {
		t.Records += int(l.Counts[rows[k]]) - 1
	}
	if first, last, ok := l.span(rows); ok && !l.Clock.Relative {
		t.From, t.To = table.FormatTime(first), table.FormatTime(last)
	}
	return t
}

// pick returns the values of the rows, which must not be changed.
func pick[T any](space *spill.Space, values []T, rows []int32) []T {
	if n := len(rows); n > 0 && int(rows[n-1]-rows[0]) == n-1 && slices.IsSorted(rows) {
		return values[rows[0]:][:n:n]
	}
	picked := spill.MustMake[T](space, len(rows))
	for k, i := range rows {
		picked[k] = values[i]
	}
	return picked
}

// span returns the first and last time of the rows, and whether there are any and all have one.
func (l *Log) span(parts ...[]int32) (first, last int64, ok bool) {
	first, last = math.MaxInt64, table.NoTime
	for k := 0; k < len(parts) && l.Clock != nil; k++ {
		for _, i := range parts[k] {
			first, last = min(first, l.Clock.Times[i]), max(last, l.Clock.Times[i])
		}
	}
	return first, last, first != table.NoTime && first <= last
}

func (l *Log) attacks(rows []int32) []bool {
	attack := spill.MustMake[bool](l.Space, len(rows))
	for k, i := range rows {
		attack[k] = l.IsAttack(i)
	}
	return attack
}

// coverage is the share that the rows hold of the records in their span of time. It is below 1 if they were
// drawn at random, or if some records have no label. Alerts a day are scaled up by it, as a sensor sees them all.
func (l *Log) coverage(rows []int32, first, last int64) float64 {
	from, to := 0, l.leadingRows
	if int(rows[0]) >= to {
		path := l.fileOf(int(rows[0])).Path
		from = l.Files[slices.IndexFunc(l.Files, func(f *table.File) bool { return f.Path == path })].First
		file := l.fileOf(int(slices.Max(rows)))
		to = file.First + file.Rows
	}
	all := 0
	for _, at := range l.Clock.Times[from:to] {
		if at >= first && at <= last {
			all++
		}
	}
	return float64(len(rows)) / float64(all)
}

// scored joins scores with what the log knows of their rows.
func (l *Log) scored(rows []int32, scores []float32) *metric.Scored {
	s := &metric.Scored{Scores: scores, Attack: l.attacks(rows), Space: l.Space}
	if first, last, ok := l.span(rows); ok {
		if s.Times = pick(l.Space, l.Clock.Times, rows); !l.Clock.Relative {
			s.Days = metric.Days(s.Times) * l.coverage(rows, first, last)
		}
	}
	if l.Families != nil {
		s.Families, s.FamilyNames = pick(l.Space, l.Families.Of, rows), l.Families.Names
	}
	return s
}

func (l *Log) nameOf(wanted string) string {
	for c, r := range l.Roles {
		if r == wanted {
			return l.Columns[c].Name
		}
	}
	return ""
}
