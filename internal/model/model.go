// Package model is a trained detector and its file.
package model

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"example.com/rarebit/dataset"
	"example.com/rarebit/internal/feature"
	"example.com/rarebit/internal/metric"
	"example.com/rarebit/internal/role"
	"example.com/rarebit/internal/table"
	"example.com/rarebit/mlp"
)

// Model is everything that scoring, judging and describing a detector need. It holds no records.
// A linear model is a network without a hidden layer.
type Model struct {
	Learner     string             `json:"learner"`
	Note        string             `json:"note,omitempty"`
	Schema      Schema             `json:"schema"`
	Encoder     *feature.Encoder   `json:"encoder"`
	Network     *mlp.Network       `json:"-"`
	Calibration metric.Calibration `json:"calibration"`
	Threshold   float32            `json:"threshold"` // a record alerts if its score is at least this
	Promise     Promise            `json:"promise"`
	Training    Training           `json:"training"`
	Settings    map[string]string  `json:"settings"`
	Valid       *metric.Evaluation `json:"valid"`
	Test        *metric.Evaluation `json:"test"`
}

// Schema is how the training logs were read.
type Schema struct {
	Header     []string          `json:"header"` // of the first file, in order
	Label      string            `json:"label"`
	Rule       role.Rule         `json:"rule"`
	Values     []string          `json:"values,omitempty"` // of the label, in training
	Family     string            `json:"family,omitempty"`
	Time       string            `json:"time,omitempty"`
	TimeFormat string            `json:"time_format,omitempty"`
	Where      []table.Condition `json:"where,omitempty"`
}

// Promise is how the threshold was chosen, and what it gave on the validation period.
type Promise struct {
	Rule         string        `json:"rule"`
	AlertRate    metric.Figure `json:"alert_rate"`
	AlertsPerDay metric.Figure `json:"alerts_per_day"`
}

// Training describes the training period.
type Training struct {
	Records  int      `json:"records"`
	Attacks  int      `json:"attacks"`
	Families []string `json:"families"`
	Until    *int64   `json:"until,omitempty"` // the last time in training or validation, in nanoseconds since 1970
}

// Saw reports whether the training period held attacks of a family.
func (t *Training) Saw(family string) bool {
	return slices.ContainsFunc(t.Families, func(name string) bool { return strings.EqualFold(name, family) })
}

// ReadOptions completes o for reading records that the model is to score.
// Conditions given in o replace the ones that the model remembers.
func (m *Model) ReadOptions(o table.Options) table.Options {
	if o.Where == nil {
		o.Where = m.Schema.Where
	}
	o.Expected, o.Only = m.Schema.Header, append(m.Encoder.Columns(), o.Only...)
	return o
}

// Admit returns an error if a source lacks a column that the model needs. has tells whether it has feature k.
func (m *Model) Admit(source *table.Source, has func(k int) bool) error {
	var absent []string
	for k := range m.Encoder.Features {
		if !source.Keyed && !has(k) {
			absent = append(absent, fmt.Sprintf("%q", m.Encoder.Features[k].Name))
		}
	}
	const shown = 8
	var err error
	switch {
	case m.Encoder.Indexed != nil && source.Format != "LIBSVM" && len(m.Encoder.Features) == 0:
		err = errors.New("the model was trained on LIBSVM records, and this file has none")
	case len(absent) > shown:
		err = fmt.Errorf("the model needs columns that are absent: %s and %d more; give a log like the one it was trained on, or name the columns with --columns", strings.Join(absent[:shown], ", "), len(absent)-shown)
	case len(absent) > 0:
		err = fmt.Errorf("the model needs columns that are absent: %s; add them, or train without them using --drop", strings.Join(absent, ", "))
	default:
		return nil
	}
	return &table.Error{File: source.Name, Err: err}
}

// CheckKeys returns an error for a record that lacks most of the keys that training always had.
// It is some other kind of record, and a score for it would mean nothing.
func (m *Model) CheckKeys(b *feature.Binding, cells []table.Cell) error {
	always, absent, first := 0, 0, 0
	for k := len(b.Features) - 1; k >= 0; k-- {
		if b.Features[k].Missing == 0 {
			if always++; b.Cell(cells, k) == table.Missing {
				absent, first = absent+1, k
			}
		}
	}
	if 2*absent > always {
		return fmt.Errorf("the record lacks %d of the %d fields that training always had, such as %q", absent, always, b.Features[first].Name)
	}
	return nil
}

// Scorer holds the working memory for scoring records. Use one for each goroutine.
type Scorer struct {
	network *mlp.Scorer
	encoded dataset.Block[float32]
}

// NewScorer returns a Scorer for m.
func (m *Model) NewScorer() *Scorer { return &Scorer{network: m.Network.NewScorer()} }

// Score writes the score of each record to dst. surprises may be nil.
func (s *Scorer) Score(dst []float32, b *feature.Binding, records []table.Record, surprises feature.Surprises) {
	const tile = 128 // encoded records stay in the cache
	for from := 0; from < len(records); from += tile {
		b.Encode(&s.encoded, records[from:min(from+tile, len(records))], surprises)
		s.network.Score(dst[from:], s.encoded.Rows)
	}
	for i, score := range dst[:len(records)] {
		if score-score != 0 { // only absurd weights overflow
			dst[i] = float32(math.Copysign(math.MaxFloat32, float64(score)))
		}
	}
}

// Probability is the chance, at the training data's base rate, that a record with this score is an attack.
func (m *Model) Probability(score float32) float32 { return float32(m.Calibration.Probability(score)) }

// Summary describes a model without its weights and encoder.
type Summary struct {
	Version    int                `json:"format_version"`
	Learner    string             `json:"learner"`
	Note       string             `json:"note,omitempty"`
	Widths     []int              `json:"widths"`
	Parameters int                `json:"parameters"`
	Features   []string           `json:"features"`
	Threshold  float32            `json:"threshold"`
	Promise    Promise            `json:"promise"`
	Schema     Schema             `json:"schema"`
	Training   Training           `json:"training"`
	Settings   map[string]string  `json:"settings"`
	Valid      *metric.Evaluation `json:"valid"`
	Test       *metric.Evaluation `json:"test"`
}

// Summary returns the model's summary.
func (m *Model) Summary() *Summary {
	return &Summary{
		Version, m.Learner, m.Note, m.Network.Widths(), m.Network.Parameters(), m.Encoder.Names(),
		m.Threshold, m.Promise, m.Schema, m.Training, m.Settings, m.Valid, m.Test,
	}
}
