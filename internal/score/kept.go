package score

import (
	"slices"

	"example.com/rarebit/internal/cell"
	"example.com/rarebit/internal/engine"
	"example.com/rarebit/internal/fault"
)

// Kept finds the text of columns that were read verbatim.
type Kept struct {
	Names []string

	batch   *engine.Scored
	columns [][]int // for each name
	texts   []string
}

// Find turns to a batch. A JSON record may lack a key, but a file with a header must have each column.
func (k *Kept) Find(s *engine.Scored) error {
	k.batch = s
	k.columns = k.columns[:0]
	if len(k.Names) == 0 {
		return nil
	}
	index := cell.NewIndex(s.Fields)
	for _, name := range k.Names {
		twins := slices.Concat(s.Model().Schema.Twins, k.Names)
		columns := index.All(name, twins)
		if len(columns) == 0 { // one column may be asked for in two spellings
			columns = index.All(name, s.Model().Schema.Twins)
		}
		if len(columns) == 0 && !s.Source.Keyed {
			return fault.Of(fault.ErrMissingColumn, "there is no column %q to keep or group by; {Inspect()} lists the columns", name)
		}
		if !s.Source.Keyed {
			columns = columns[:1]
		}
		k.columns = append(k.columns, columns)
	}
	return nil
}

// Text returns what a row has under the n-th name.
func (k *Kept) Text(row, n int) string {
	c := k.batch.FirstPresent(row, k.columns[n])
	switch {
	case c < 0:
		return ""
	case c >= len(k.batch.Kept): // a derived column was never written
		return k.batch.Pools[c].Value(k.batch.Row(row)[c]).String()
	}
	return k.batch.Kept[c][row]
}

// Texts returns what a row has under the first count names. The list is valid until the next call.
func (k *Kept) Texts(row, count int) []string {
	k.texts = k.texts[:0]
	for n := range count {
		k.texts = append(k.texts, k.Text(row, n))
	}
	return k.texts
}
