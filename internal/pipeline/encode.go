package pipeline

import (
	"slices"
	"sync"

	"example.com/rarebit/dataset"
	"example.com/rarebit/internal/feature"
	"example.com/rarebit/internal/table"
	"example.com/rarebit/mlp"
)

// encoding is an encoder with the matrices made from it, each made once and shared by all fits.
type encoding struct {
	*feature.Encoder
	job    *Job
	stored sync.Map // from sampleKey to a function that makes the sample once
}

// once returns what build gave the first time that key was asked for.
func once[K comparable, V any](cache *sync.Map, key K, build func() (V, error)) (V, error) {
	get, _ := cache.LoadOrStore(key, sync.OnceValues(build))
	return get.(func() (V, error))() //nolint:forcetypeassert // stored just above
}

func (j *Job) encode(recipe feature.Recipe) (*encoding, error) {
	return once(&j.encodings, recipe, func() (*encoding, error) {
		if j.Options.From != nil {
			return &encoding{Encoder: j.Options.From.Encoder, job: j}, nil
		}
		e, err := feature.Fit(&j.training, recipe)
		return &encoding{Encoder: e, job: j}, err
	})
}

type sampleKey struct {
	validation bool
	perClass   int
}

// storedBytes is the most memory that one encoded period may take. Larger ones are encoded as they are read.
const storedBytes = 40 << 20

// data returns the training or validation period, with at most perClass records of each class if that is
// not 0. Weights restore the classes' shares and average 1. The user's weights apply to training only.
func (e *encoding) data(validation bool, perClass int) mlp.Data {
	data, _ := once(&e.stored, sampleKey{validation, perClass}, func() (mlp.Data, error) {
		j, rows := e.job, e.job.Train
		if validation {
			rows = j.Valid
		}
		var weights []float32
		if perClass > 0 && len(rows) > perClass {
			rows, weights = j.sampleClasses(rows, perClass)
		}
		if j.Weights != nil && !validation {
			own := pick(j.Weights, rows)
			for k, w := range weights {
				own[k] *= w
			}
			weights = own
		}
		view := e.View(j.Table, rows)
		data := mlp.Data{X: view, Y: j.attacks(rows), Weights: weights}
		if view.Bytes() <= storedBytes {
			data.X = dataset.Store(view)
		}
		return data, nil
	})
	return data
}

func (l *Log) sampleClasses(rows []int32, perClass int) (sample []int32, weights []float32) {
	var normal, attacks []int32
	for _, i := range rows {
		if l.IsAttack(i) {
			attacks = append(attacks, i)
		} else {
			normal = append(normal, i)
		}
	}
	kept := min(len(normal), perClass) + min(len(attacks), perClass)
	for _, class := range [][]int32{normal, attacks} {
		picked := table.Spread(class, perClass)
		weight := float64(len(class)) / float64(len(picked)) * float64(kept) / float64(len(rows))
		sample, weights = append(sample, picked...), append(weights, slices.Repeat([]float32{float32(weight)}, len(picked))...)
	}
	return sample, weights
}

// rampsOf lists the runs of inputs that are the knots of one number.
func rampsOf(e *feature.Encoder) []mlp.Span {
	var spans []mlp.Span
	for k := range e.Features {
		if f := &e.Features[k]; len(f.Knots) > 0 {
			spans = append(spans, mlp.Span{From: f.First(), To: f.First() + len(f.Knots)})
		}
	}
	return spans
}
