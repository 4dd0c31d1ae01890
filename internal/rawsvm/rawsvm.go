// Package rawsvm runs package svm on a file's numbers as they are: no preprocessing, and no split.
package rawsvm

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"reflect"
	"strings"

	"example.com/rarebit/dataset"
	"example.com/rarebit/internal/table"
	"example.com/rarebit/svm"
)

// Options are the inputs of one call.
type Options struct {
	Read     table.Options
	Training svm.Options
	Lambda   float64

	Label, LabelsPath, WeightsPath, ModelPath string

	// These overrule what the model's file says.
	Bias              *float64
	StartingIteration *int64
	KernelMap         *dataset.KernelMap
}

// Result is the outcome. Its JSON can be given back as a model.
type Result struct {
	W         []float64 `json:"w"`
	B         float64   `json:"b"`
	Converged bool      `json:"converged"`
	Info      svm.Info  `json:"info"`

	// Iterations counts those of the starting model too.
	Iterations int64              `json:"total_iterations"`
	FirstIndex int                `json:"first_index"` // the LIBSVM index of w's first feature
	KernelMap  *dataset.KernelMap `json:"homkermap,omitempty"`

	Scores  []float64      `json:"-"`
	Repairs map[string]int `json:"-"`
}

// start is what a model's file gives.
type start struct {
	W          []float64          `json:"w"`
	B          float64            `json:"b"`
	Iterations int64              `json:"total_iterations"`
	FirstIndex *int               `json:"first_index"`
	KernelMap  *dataset.KernelMap `json:"homkermap"`
}

// Check finds the mistakes that need no file.
func (o *Options) Check() error {
	training := o.Training
	if o.ModelPath != "" || o.Bias != nil || o.StartingIteration != nil {
		training.Model = []float64{}
	}
	if o.Bias != nil {
		training.Bias = *o.Bias
	}
	if o.KernelMap != nil {
		if _, err := o.KernelMap.Resolve(); err != nil {
			return err
		}
	}
	return training.Check(o.Lambda)
}

func readStart(ctx context.Context, path string) (s start, err error) {
	if path == "" {
		return s, nil
	}
	text, err := os.ReadFile(path)
	switch text = bytes.TrimSpace(text); {
	case err != nil:
		return s, err
	case bytes.HasPrefix(text, []byte("{")):
		err = json.Unmarshal(text, &s)
	case bytes.HasPrefix(text, []byte("[")):
		err = json.Unmarshal(text, &s.W)
	default:
		s.W, err = readList(ctx, path)
		return s, err
	}
	if err != nil || s.W == nil || s.FirstIndex != nil && *s.FirstIndex&^1 != 0 {
		return s, fmt.Errorf("%s: this is not the output of `rarebit svm --json`; give that, or a list of weights", path)
	}
	return s, nil
}

// Train reads the file and trains on it. If ctx is cancelled, it returns the model so far with the context's error.
func Train(ctx context.Context, path string, o *Options) (*Result, error) {
	from, err := readStart(ctx, o.ModelPath)
	if err != nil {
		return nil, err
	}
	training, r := o.Training, &Result{KernelMap: cmp.Or(o.KernelMap, from.KernelMap)}
	training.Model, training.Bias, training.StartingIteration = from.W, *cmp.Or(o.Bias, &from.B), *cmp.Or(o.StartingIteration, &from.Iterations)
	if o.WeightsPath != "" {
		if training.Weights, err = readList(ctx, o.WeightsPath); err != nil {
			return nil, err
		}
	}
	expansion := 1
	if r.KernelMap != nil {
		if *r.KernelMap, err = r.KernelMap.Resolve(); err != nil {
			return nil, err
		}
		expansion = 2**r.KernelMap.Order + 1
	}
	if from.FirstIndex != nil && !reflect.DeepEqual(r.KernelMap, from.KernelMap) {
		return nil, fmt.Errorf("%s was trained with another kernel map, or none; leave the map's flags out, as the model holds its own", o.ModelPath)
	}
	data, err := read(ctx, path, o, from.FirstIndex, len(from.W)/expansion, strings.EqualFold(string(training.Solver), string(svm.None)))
	if err != nil {
		return nil, err
	}
	var x dataset.Matrix[float64] = data.x
	if r.KernelMap != nil {
		x, err = dataset.NewKernelMapped(data.x, *r.KernelMap)
	}
	var trained *svm.Result
	if err == nil {
		if missing := x.Shape().Cols - len(from.W); data.isSparse && from.W != nil && missing > 0 { // features that the model never saw
			training.Model = append(training.Model, make([]float64, missing)...)
		}
		trained, err = svm.Train(ctx, x, data.labels, o.Lambda, training)
	}
	if err != nil && !errors.Is(err, context.Cause(ctx)) {
		return nil, &table.Error{File: table.DisplayName(path), Err: err}
	}
	r.W, r.B, r.Converged, r.Info, r.Scores = trained.W, trained.B, trained.Converged, trained.Info, trained.Scores
	r.Iterations, r.FirstIndex, r.Repairs = training.StartingIteration+r.Info.Iteration, data.firstIndex, data.repairs
	return r, err
}
