// Package pipeline is the stages of the job: read, split, encode, fit, set the threshold, evaluate.
package pipeline

import (
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"

	"example.com/rarebit/internal/model"
	"example.com/rarebit/internal/role"
	"example.com/rarebit/internal/split"
	"example.com/rarebit/internal/table"
	"example.com/rarebit/mlp"
)

// Input says how logs are read and what their columns are for. Empty roles are found by name and content.
type Input struct {
	table.Options
	role.Rule
	Label, Family, Weight string
	Labels                string // a file that holds the labels, one for each record
	Use, Drop             []string
	Habits                table.Habits // of the clock, if a larger part of the log has settled them
}

// Options are the choices of a training run.
type Options struct {
	Input
	Valid, Test string // a file, a share, a starting time, or "none"; empty selects the latest 15%
	Split       string // "time" or "random"; empty selects time if there is a clock
	Settings    Settings
	Baseline    string // "logistic" or "none"; empty selects logistic
	Operating   OperatingPoint
	BaseRate    float64
	Seed        uint64
	From        *model.Model `json:"-"` // to continue from
	Note        string       // saved in the model
	Checkpoint  string       // a file to keep progress in, and to resume from
	Cluster     *Cluster     `json:"-"`

	OnEpoch func(e mlp.Epoch, epochs int) error `json:"-"` // is told the planned number of epochs
}

// UsageError is a mistake in the options, as opposed to one in the data.
type UsageError struct{ error }

func (e UsageError) Unwrap() error { return e.error }

// Usagef returns a UsageError.
func Usagef(format string, args ...any) error { return UsageError{fmt.Errorf(format, args...)} }

// ParseShare reads 15% or 0.15.
func ParseShare(text string) (share float64, ok bool) {
	number, isPercent := strings.CutSuffix(strings.TrimSpace(text), "%")
	share, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if isPercent {
		share /= 100
	}
	return share, err == nil && share >= 0 && share <= 1
}

// period is a parsed --valid or --test.
type period struct {
	split.Cut
	path string
}

// parsePeriod takes any text that is no share or time for a table if it is remote, since only the cluster can tell.
func parsePeriod(flag, text string, remote bool) (period, error) {
	const defaultShare = 0.15
	if text == "" {
		return period{Cut: split.Cut{Share: defaultShare}}, nil
	}
	if strings.EqualFold(text, "none") {
		return period{}, nil
	}
	_, err := os.Stat(text)
	if err == nil || text == "-" {
		return period{path: text}, nil
	}
	if share, ok := ParseShare(text); ok && share < 1 {
		return period{Cut: split.Cut{Share: share}}, nil
	}
	if at, ok := table.ParseTime(text); ok {
		return period{Cut: split.Cut{Start: &at}}, nil
	}
	if text[0] >= '0' && text[0] <= '9' && !strings.ContainsAny(text, "abcdefghijklmnopqrstuvwxyz") || text[0] == '-' {
		return period{}, Usagef("%s %s: give a file, a share below 100%%, a starting time such as 2026-03-09T12:00, or none", flag, text)
	}
	if remote {
		return period{path: text}, nil
	}
	return period{}, fmt.Errorf("%s: %w; give a file, a share such as 15%%, a starting time, or none", flag, err)
}

func (o *Options) periods() (valid, test period, err error) {
	remote := o.Cluster != nil || o.Extracts
	if valid, err = parsePeriod("--valid", o.Valid, remote); err == nil {
		test, err = parsePeriod("--test", o.Test, remote)
	}
	switch {
	case err != nil:
	case valid.Share+test.Share >= 1:
		err = Usagef("--valid and --test leave nothing to train on; give smaller shares")
	case valid.Start != nil && test.Start != nil && *valid.Start >= *test.Start:
		err = Usagef("--valid must start before --test, as validation comes between training and test")
	case o.Split == "random" && (valid.Start != nil || test.Start != nil):
		err = Usagef("a starting time needs --split time")
	}
	return valid, test, err
}

// Check finds the mistakes that need no data.
func (o *Options) Check() error {
	if _, _, err := o.periods(); err != nil {
		return err
	}
	if err := o.Operating.check(); err != nil {
		return err
	}
	switch {
	case o.Split != "" && o.Split != "time" && o.Split != "random":
		return Usagef("--split %s: use time or random", o.Split)
	case o.Baseline != "" && o.Baseline != Logistic && o.Baseline != "none":
		return Usagef("--baseline %s: use logistic or none", o.Baseline)
	case o.Cluster != nil && (o.Labels != "" || o.Split == "random"):
		return Usagef("a cluster takes neither --labels nor --split random; put the labels in the table, and split by time or give --valid and --test tables")
	case math.IsNaN(o.BaseRate) || o.BaseRate < 0 || o.BaseRate >= 1:
		return Usagef("--base-rate is %v; it must be a share below 1", o.BaseRate)
	}
	return nil
}
