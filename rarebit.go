// Package rarebit turns labelled security logs into a detector of rare attacks, and runs it.
//
// Train does the whole job that the command `rarebit train` does. Load opens the model file that either
// wrote, and its Detector scores records inside a sensor. Packages mlp and svm offer the learners alone.
package rarebit

import (
	"fmt"
	"io"
	"sync"

	"example.com/rarebit/internal/model"
	"example.com/rarebit/internal/parallel"
)

// Record is one log record: its values by column name.
//
// A value may be any number, a bool, a string spelled as in the log, or a slice, which is joined by commas.
// nil or an absent name is a missing value. Names ignore letter case, a nested map[string]any gives names
// joined by dots, and names that the model does not use are passed over. For a model trained on LIBSVM
// files, the names are the indices.
type Record = map[string]any

// Result is the verdict on one record.
type Result struct {
	// Score is the raw logit or margin. Higher means attack. Rank by it, as probabilities tie near 1.
	Score float32 `json:"score"`
	// Probability is the chance of an attack, at the base rate of the training data.
	Probability float32 `json:"probability"`
	// Alert tells whether Score reaches the model's threshold.
	Alert bool `json:"alert"`
}

// Detector is a trained model. It is safe for concurrent use, and gives a record the same
// bits alone, in a batch, or through the command.
type Detector struct {
	model   *model.Model
	scratch sync.Pool
}

func newDetector(m *model.Model, err error) (*Detector, error) {
	if m == nil {
		return nil, err
	}
	return &Detector{model: m, scratch: sync.Pool{New: func() any { return m.NewAssembler() }}}, err
}

// Load opens a model file.
func Load(path string) (*Detector, error) { return newDetector(model.Load(path)) }

// Read is Load for a model that is embedded in a program, or comes from elsewhere.
func Read(r io.Reader) (*Detector, error) { return newDetector(model.Read(r)) }

// Save writes the model file. If it fails, an earlier file at the path is left intact.
func (d *Detector) Save(path string) error { return d.model.Save(path) }

// Columns lists the names that the detector reads from a record.
func (d *Detector) Columns() []string { return d.model.Encoder.Names() }

// Threshold is the lowest score that alerts.
func (d *Detector) Threshold() float32 { return d.model.Threshold }

func (d *Detector) assembler() *model.Assembler {
	a := d.scratch.Get().(*model.Assembler) //nolint:forcetypeassert // New makes these
	a.Reset()
	return a
}

func (d *Detector) result(score float32) Result {
	return Result{score, d.model.Probability(score), score >= d.model.Threshold}
}

// Score judges one record, without allocating. It fails for text where training had numbers, and for
// a record that lacks most of the fields that training always had.
func (d *Detector) Score(record Record) (Result, error) {
	a := d.assembler()
	defer d.scratch.Put(a)
	if err := a.Add(record); err != nil {
		return Result{}, err
	}
	return d.result(a.Scores()[0]), nil
}

// ScoreBatch judges many records, on all cores if they are enough. The error names the first bad record, from 1.
func (d *Detector) ScoreBatch(records []Record) ([]Result, error) {
	const chunk = 264
	results, faults := make([]Result, len(records)), make([]error, (len(records)+chunk-1)/chunk)
	parallel.Each(0, len(faults), func(_, part int) {
		a, first := d.assembler(), part*chunk
		defer d.scratch.Put(a)
		for i, record := range records[first:min(first+chunk, len(records))] {
			if err := a.Add(record); err != nil {
				faults[part] = fmt.Errorf("record %d: %w", first+i+1, err)
				return
			}
		}
		for i, score := range a.Scores() {
			results[first+i] = d.result(score)
		}
	})
	for _, err := range faults {
		if err != nil {
			return nil, err
		}
	}
	return results, nil
}

// Reason is how much one column's value moved a record's score.
type Reason struct {
	Column, Value string
	Typical       string // the column's median or commonest value among normal training records
	Contribution  float32
}

// Explain returns a reason for each column in which the record differs from a typical normal one, strongest
// first. The contributions sum to the distance between the two scores. For a linear model each is exact.
func (d *Detector) Explain(record Record) ([]Reason, error) {
	a := d.assembler()
	defer d.scratch.Put(a)
	if err := a.Add(record); err != nil {
		return nil, err
	}
	var reasons []Reason
	for _, r := range d.model.NewExplainer().Explain(a.Binding, a.Records[0], model.ExplainPairs) {
		reasons = append(reasons, Reason{r.Column, r.Value, r.Typical, r.Contribution})
	}
	return reasons, nil
}
