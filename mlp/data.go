package mlp

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"example.com/rarebit/dataset"
	"example.com/rarebit/internal/kernel"
)

// Data is a set of labelled records.
type Data struct {
	X       dataset.Matrix[float32]
	Y       []bool    // true for the positive class
	Weights []float32 // how much each record counts in the loss; nil selects 1
}

// OnDisk is a training matrix that is too large to be read in a random order. It holds the negative class first,
// and each class shuffled. Epochs take it in runs of 256 rows, and shuffle 256 runs together.
type OnDisk interface {
	dataset.Matrix[float32]
	// Fetch tells that the rows [from, to) will be read soon.
	Fetch(from, to int)
}

func (d *Data) weight(i int) float64 {
	if d.Weights == nil {
		return 1
	}
	return float64(d.Weights[i])
}

func (d *Data) check(cols int) error {
	shape := d.X.Shape()
	if len(d.Y) != shape.Rows || d.Weights != nil && len(d.Weights) != shape.Rows {
		return fmt.Errorf("%d records have %d labels and %d weights", shape.Rows, len(d.Y), len(d.Weights))
	}
	if shape.Cols != cols || cols == 0 {
		return fmt.Errorf("records have %d features; they need at least one, and as many as in training", shape.Cols)
	}
	for i, w := range d.Weights {
		if !(w >= 0 && w <= math.MaxFloat32) {
			return fmt.Errorf("record %d has weight %v; weights must be finite and not negative", i+1, w)
		}
	}
	return nil
}

// classWeights sums the weights of the negative and the positive class.
func (d *Data) classWeights() (sums [2]float64) {
	for i, y := range d.Y {
		sums[kernel.Bit(y)] += d.weight(i)
	}
	return sums
}

// checkClasses takes the result of classWeights.
func (d *Data) checkClasses(weights [2]float64) error {
	if weights[0] == 0 || weights[1] == 0 {
		return errors.New("it needs records of both classes, with weights above zero")
	}
	if _, onDisk := d.X.(OnDisk); onDisk {
		firstPositive := slices.Index(d.Y, true)
		if slices.Contains(d.Y[firstPositive:], false) {
			return errors.New("on a disk, it must have the negative class first")
		}
	}
	return nil
}

func checkData(train, valid *Data) error {
	if train.X == nil || valid.X == nil && len(valid.Y) > 0 {
		return errors.New("the data has no matrix")
	}
	cols := train.X.Shape().Cols
	if err := train.check(cols); err != nil {
		return fmt.Errorf("training data: %w", err)
	}
	if valid.X == nil {
		return nil
	}
	if err := errors.Join(valid.check(cols), dataset.CheckFinite(valid.X)); err != nil {
		return fmt.Errorf("validation data: %w", err)
	}
	return nil
}
