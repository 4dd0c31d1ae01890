package rarebit

import (
	"context"
	"errors"
	"os"

	"example.com/rarebit/internal/metric"
	"example.com/rarebit/internal/pipeline"
	"example.com/rarebit/internal/safetext"
	"example.com/rarebit/internal/spill"
	"example.com/rarebit/internal/table"
	"example.com/rarebit/mlp"
)

// Options are the choices of Train. They mirror the flags of `rarebit train`, and the zero value selects its defaults.
type Options struct {
	// The columns with a role. The first three are found by name and content if empty; "none" turns one off.
	Label, Time, Family, Weight string
	// What the label's values mean. Give one side, and the rest is the other.
	Normal, Attack, Ignore []string
	// Columns to leave out, or to use although they look like identifiers.
	Drop, Use []string
	// Where picks records, as in "event_type=flow".
	Where        []string
	TimeFormat   string // as for strptime
	SkipBadLines bool

	// Valid and Test are each a file, a share such as "15%", a starting time, or "none".
	Valid, Test string
	Split       string // "time" or "random"

	Learner  string // "mlp", "svm" or "logistic"
	Recipe   string // "auto" or "plain"
	Baseline string // "logistic" or "none"
	// Settings overrule the recipe, by the names of the flags: {"hidden": "64,64", "dropout": "0.2"}.
	Settings map[string]string
	// OnEpoch is called after each epoch of a network. An error ends training.
	OnEpoch func(mlp.Epoch) error

	// The operating point. Give at most one; none selects the best F1 on the validation period.
	Budget                           string // such as "100/day" or "0.5%"
	MaxFPR, MinProbability, MinScore *float64

	Seed    uint64
	Threads int // zero selects all cores
	// Memory is the bytes to keep within, by way of temporary files. Zero selects three quarters of what the machine
	// or container allows. Set GOMEMLIMIT too, or the garbage of a log that just fits may exceed it.
	Memory int
	// Checkpoint is a file to keep progress in, and to resume from. Remove it once the detector is saved.
	Checkpoint string
}

// Figures judge a detector on one period. A figure that is undefined is NaN.
type Figures struct {
	Records, Attacks  int
	AP                float64    // average precision
	APInterval        [2]float64 // 95%, by the bootstrap
	ROCAUC            float64
	Alerts            int
	Precision, Recall float64
}

// Report is what training found.
type Report struct {
	Features []string
	Dropped  map[string]string // why each other column is no feature
	// Valid chose the epoch and the threshold, so only Test is unbiased. Each is nil without its period.
	Valid, Test *Figures
	Warnings    []string

	full *pipeline.Report
}

// MarshalJSON gives everything that `rarebit train --json` prints.
func (r *Report) MarshalJSON() ([]byte, error) { return safetext.JSON(r.full) }

func figures(e *metric.Evaluation) *Figures {
	if e == nil {
		return nil
	}
	return &Figures{
		e.Records, e.Attacks, float64(e.AP), [2]float64{float64(e.APInterval[0]), float64(e.APInterval[1])}, float64(e.ROCAUC),
		int(e.Alerts), float64(e.Precision), float64(e.Recall),
	}
}

// Train reads labelled logs, splits them by time, fits a detector, sets its threshold on the validation
// period and judges it on the test period. If ctx is cancelled or OnEpoch fails during fitting, it returns
// that error together with the best detector so far, and no report.
//
// To read Parquet, also import example.com/rarebit/parquet.
func Train(ctx context.Context, paths []string, o Options) (*Detector, *Report, error) {
	options := &pipeline.Options{
		Valid: o.Valid, Test: o.Test, Split: o.Split, Settings: pipeline.Settings{}.With(o.Settings), Baseline: o.Baseline, Seed: o.Seed,
		Operating: pipeline.OperatingPoint{Budget: o.Budget, MaxFPR: o.MaxFPR, MinProbability: o.MinProbability, MinScore: o.MinScore},
	}
	in := &options.Input
	options.Checkpoint, in.Space = o.Checkpoint, spill.New(o.Memory)
	defer in.Space.Close()
	in.Label, in.Time, in.Family, in.Weight, in.Drop, in.Use = o.Label, o.Time, o.Family, o.Weight, o.Drop, o.Use
	in.Normal, in.Attack, in.Ignore = o.Normal, o.Attack, o.Ignore
	in.TimeFormat, in.SkipBad, in.Threads, in.Stdin = o.TimeFormat, o.SkipBadLines, o.Threads, os.Stdin
	for name, value := range map[string]string{"learner": o.Learner, "recipe": o.Recipe} {
		if value != "" {
			options.Settings[name] = value
		}
	}
	if o.OnEpoch != nil {
		options.OnEpoch = func(e mlp.Epoch, _ int) error { return o.OnEpoch(e) }
	}
	var err error
	if in.Where, err = table.ParseConditions(o.Where); err != nil {
		return nil, nil, err
	}
	if len(paths) == 0 {
		return nil, nil, errors.New("there are no logs to train on; give at least one path")
	}
	m, r, err := pipeline.Train(ctx, paths, options)
	d, err := newDetector(m, err)
	if err != nil {
		return d, nil, err
	}
	return d, &Report{r.Features, r.Dropped, figures(r.Valid), figures(r.Test), append(r.Notes[:len(r.Notes):len(r.Notes)], r.Audit.Warnings...), r}, nil
}
