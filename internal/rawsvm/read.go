package rawsvm

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"example.com/rarebit/dataset"
	"example.com/rarebit/internal/role"
	"example.com/rarebit/internal/table"
)

// data is a file as a matrix.
type data struct {
	x          *dataset.Stored[float64]
	labels     []float64 // nil if there are none
	isSparse   bool
	firstIndex int
	repairs    map[string]int
}

// numbers returns the table's cells row by row, without one column. It releases the table's own copy as it goes.
func numbers(t *table.Table, without int) ([]float64, error) {
	values := make([]float64, 0, t.Rows*len(t.Columns))
	blocks, _ := t.Blocks()
	for _, b := range blocks {
		for at, x := range b.Wide {
			c := at % len(t.Columns)
			if c == without {
				continue
			}
			if math.IsNaN(x) {
				return nil, b.ErrorAt(at/len(t.Columns), fmt.Errorf("column %q: %q is not a finite number; replace it, or use `rarebit train`, which takes text and missing values",
					t.Columns[c].Name, b.Cells[at].Spell(t.Columns[c].Texts)))
			}
			values = append(values, x)
		}
		b.Wide = nil
	}
	return values, nil
}

// readList reads a file of numbers in one column or one row.
func readList(ctx context.Context, path string) ([]float64, error) {
	t, err := table.Load(ctx, []string{path}, &table.Options{Wide: true, Decimal: table.Point})
	if err != nil {
		return nil, err
	}
	if t.Rows > 1 && len(t.Columns) > 1 {
		return nil, &table.Error{File: path, Err: fmt.Errorf("it has %d columns; give one number a line", len(t.Columns))}
	}
	return numbers(t, -1)
}

// labelColumn finds the labels: by name, or as the one column of −1 and +1 at either end. −1 means none.
func labelColumn(t *table.Table, o *Options) (int, error) {
	if o.Label != "" {
		return role.Named(t, "--label", o.Label)
	}
	areLabels := func(c int) bool { return !slices.ContainsFunc(t.Wide(c), func(y float64) bool { return y*y != 1 }) }
	for _, name := range []string{"label", "labels", "class", "y", "target"} {
		if c := t.Find(name); c >= 0 && (o.LabelsPath == "" || areLabels(c) || t.Files[0].Format == "LIBSVM") {
			return c, nil
		}
	}
	if o.LabelsPath != "" {
		return -1, nil
	}
	ends := slices.DeleteFunc([]int{0, len(t.Columns) - 1}, func(c int) bool { return !areLabels(c) })
	if len(ends) == 1 {
		return ends[0], nil
	}
	return -1, nil
}

// read reads the data for a model of the given number of features, or 0 if there is none yet.
func read(ctx context.Context, path string, o *Options, firstIndex *int, features int, evaluating bool) (*data, error) {
	options := o.Read
	options.Wide = true
	t, err := table.Load(ctx, []string{path}, &options)
	if err != nil {
		return nil, err
	}
	d := &data{isSparse: t.Files[0].Format == "LIBSVM", firstIndex: 1, repairs: t.Repairs.Describe()}
	label, err := labelColumn(t, o)
	if evaluating && o.Label == "" && !d.isSparse && len(t.Columns) == features {
		label = -1
	}
	switch {
	case err != nil:
		return nil, &table.Error{File: t.Place(), Err: err}
	case o.LabelsPath != "":
		d.labels, err = readList(ctx, o.LabelsPath)
	case label >= 0:
		d.labels, err = labels(t, label, evaluating)
	case !evaluating:
		err = &table.Error{File: t.Place(), Err: errors.New("it is not clear which column holds the labels, which must be -1 or +1; name it with --label, or give --labels FILE")}
	}
	if err != nil {
		return nil, err
	}
	if d.isSparse {
		return d, d.fillSparse(t, firstIndex, features)
	}
	values, err := numbers(t, label)
	if err == nil {
		d.x, err = dataset.NewDense(t.Rows, len(values)/t.Rows, values)
	}
	return d, err
}

func labels(t *table.Table, c int, evaluating bool) ([]float64, error) {
	values := t.Wide(c)
	for i, y := range values {
		if evaluating && math.IsNaN(y) {
			values[i] = 0
		} else if !evaluating && y*y != 1 {
			return nil, t.ErrorAt(i, fmt.Errorf("record %d has the label %q; labels must be -1 or +1", i+1, t.Row(i)[c].Spell(t.Columns[c].Texts)))
		}
	}
	return values, nil
}

// fillSparse counts features from index 1, or from 0 if the file has it. A model's own choice holds, so no column shifts.
func (d *data) fillSparse(t *table.Table, firstIndex *int, features int) (err error) {
	blocks, _ := t.Blocks()
	entries := 0
	for _, b := range blocks {
		if entries += len(b.Sparse.Index); slices.Contains(b.Sparse.Index, 0) {
			d.firstIndex = 0
		}
	}
	if firstIndex != nil && *firstIndex > d.firstIndex {
		return &table.Error{File: t.Place(), Err: errors.New("it has index 0, but the model's features start at 1; number both files alike")}
	} else if firstIndex != nil {
		d.firstIndex = *firstIndex
	}
	offsets, index, value := make([]int, 1, t.Rows+1), make([]int32, 0, entries), make([]float64, 0, entries)
	for _, b := range blocks {
		for _, end := range b.Sparse.Offsets[min(1, len(b.Sparse.Offsets)):] {
			offsets = append(offsets, len(index)+int(end))
		}
		for _, j := range b.Sparse.Index {
			index = append(index, j-int32(d.firstIndex))
		}
		value, b.Sparse = append(value, b.Sparse.Wide...), table.SparseRows{}
	}
	d.x, err = dataset.NewSparse(max(t.SparseWidth-d.firstIndex, features), offsets, index, value)
	return err
}
