package pipeline

import (
	"slices"
	"sync"

	"example.com/rarebit/dataset"
	"example.com/rarebit/internal/feature"
	"example.com/rarebit/internal/spill"
	"example.com/rarebit/internal/table"
	"example.com/rarebit/mlp"
)

// encoding is an encoder with the matrices made from it, each made once and shared by all fits.
type encoding struct {
	*feature.Encoder
	job    *Job
	stored sync.Map // from sampleKey to a function that makes the matrix once
}

// once returns what build gave the first time that key was asked for.
func once[K comparable, V any](cache *sync.Map, key K, build func() V) V {
	get, _ := cache.LoadOrStore(key, sync.OnceValue(build))
	return get.(func() V)() //nolint:forcetypeassert // stored just above
}

func (j *Job) encode(recipe feature.Recipe) (*encoding, error) {
	type outcome struct {
		*encoding
		error
	}
	o := once(&j.encodings, recipe, func() outcome {
		if j.Options.From != nil {
			return outcome{&encoding{Encoder: j.Options.From.Encoder, job: j}, nil}
		}
		e, err := feature.Fit(&j.training, recipe)
		return outcome{&encoding{Encoder: e, job: j}, err}
	})
	return o.encoding, o.error
}

// sampleKey names the training or validation period, with at most perClass records of each class if that is not 0.
type sampleKey struct {
	validation bool
	perClass   int
}

// sample is records to learn from or to measure on.
type sample struct {
	mlp.Data              // without its matrix
	rows     []int32      // of the job's table
	copied   *table.Table // the same records in that order, if the job's table is spilled
}

// perClassInMemory is the most records of each class that a sample of a spilled table may have.
func (j *Job) perClassInMemory() int {
	const solverBytes, least = 100, 1 << 13 // for each record
	return max(least, j.Space.Limit()/8/(j.RecordBytes()+solverBytes))
}

// sample's weights restore the classes' shares and average 1. The user's weights apply to training only.
func (j *Job) sample(key sampleKey) *sample {
	return once(&j.samples, key, func() *sample {
		s := &sample{rows: j.Train}
		if key.validation {
			s.rows = j.Valid
		}
		if key.perClass > 0 && len(s.rows) > key.perClass {
			s.rows, s.Weights = j.sampleClasses(s.rows, key.perClass)
		}
		switch {
		case !j.Space.Spilled() || len(s.rows) == 0:
		case key.perClass > 0:
			s.copied = j.Select(s.rows)
		default:
			s.copied, s.rows = j.Shuffled(s.rows, j.IsAttack, j.Options.Threads)
		}
		if s.Y = j.attacks(s.rows); j.Counts != nil {
			j.weigh(s, j.Counts, float32(len(s.rows))/float32(j.tally(s.rows).Records))
		}
		if j.Weights != nil && !key.validation {
			j.weigh(s, j.Weights, 1)
		}
		return s
	})
}

func (j *Job) weigh(s *sample, weights []float32, scale float32) {
	if s.Weights == nil {
		s.Weights = spill.MustMake[float32](j.Space, len(s.rows))
		for k := range s.Weights {
			s.Weights[k] = 1
		}
	}
	for k, i := range s.rows {
		s.Weights[k] *= weights[i] * scale
	}
}

// onDisk is a matrix that package mlp reads in blocks.
type onDisk struct {
	*feature.View
	table *table.Table
}

func (d onDisk) Fetch(from, to int) { d.table.Fetch(from, to) }

// data returns a sample, encoded at once if it is small and otherwise as it is read.
func (e *encoding) data(key sampleKey) mlp.Data {
	storedBytes := min(40<<20+e.job.Rows*e.job.RecordBytes()/6, e.job.Space.Limit()/16)
	return once(&e.stored, key, func() mlp.Data {
		s := e.job.sample(key)
		data, view := s.Data, e.View(e.job.Table, s.rows)
		if s.copied != nil {
			view = e.ViewAll(s.copied)
		}
		switch data.X = view; {
		case s.copied != nil && key.perClass == 0:
			data.X = onDisk{view, s.copied}
		case view.Bytes() <= storedBytes:
			data.X = dataset.Store(view)
		}
		return data
	})
}

func (l *Log) sampleClasses(rows []int32, perClass int) (sample []int32, weights []float32) {
	classes, totals := table.SpreadClasses(rows, l.IsAttack, perClass)
	sample = slices.Concat(classes[:]...)
	for class, picked := range classes {
		weight := float64(totals[class]) / float64(len(picked)) * float64(len(sample)) / float64(len(rows))
		weights = append(weights, slices.Repeat([]float32{float32(weight)}, len(picked))...)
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
