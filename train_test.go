package rarebit_test

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"runtime"
	"strings"
	"testing"
	"time"

	"example.com/rarebit"
	. "example.com/rarebit/internal/testkit"
	"example.com/rarebit/mlp"
)

func TestAFileAStreamAndRecordsTrainOneModel(t *testing.T) {
	records := connections(1000, 1)
	text := jsonLines(t, records)
	for _, r := range records {
		r["time"] = Must(time.Parse(time.RFC3339, r["time"].(string)))(t) //nolint:forcetypeassert // connections makes them
	}
	var want []rarebit.Result
	for _, logs := range []rarebit.Logs{
		rarebit.FromFiles(Write(t, "log.jsonl", text)),
		rarebit.FromReader("log", strings.NewReader(text)),
		rarebit.FromRecords(records),
		rarebit.FromRecords(records[:300]).And(rarebit.FromRecords(records[300:])),
	} {
		d, report, err := rarebit.TrainOn(t.Context(), logs, rarebit.Options{Learner: "logistic"})
		Check(t, err)
		Equal(t, "the clock", report.Details.Time, "time")
		got := Must(d.ScoreBatch(records[:20]))(t)
		if want == nil {
			want = got
		}
		for i := range got {
			Near(t, "the score", got[i].Score, want[i].Score, 1e-4) // the columns may come in another order
		}
	}
}

func TestCancelledTrainingKeepsADetector(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	d, _, err := rarebit.TrainOn(ctx, rarebit.FromRecords(connections(500, 1)), rarebit.Options{OnEpoch: func(mlp.Epoch) error {
		cancel()
		return nil
	}})
	Equal(t, "the error is the context's", errors.Is(err, context.Canceled), true)
	Equal(t, "columns", len(d.Columns()), 8)
}

func liveBytes() int {
	runtime.GC()
	runtime.GC() // the first only moves what pools hold
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestADetectorHoldsNothingForEachRecord(t *testing.T) {
	const n = 100_000
	log := Write(t, "log.csv", commaSeparated(t, connections(n, 1)))
	for _, memory := range []int{0, 8 << 20} {
		before := liveBytes()
		d, report, err := rarebit.Train(t.Context(), []string{log}, rarebit.Options{Learner: "logistic", Test: "50%", Memory: memory})
		Check(t, err)
		Equal(t, "the detector and its report take under 2 bytes a record", liveBytes()-before < 2*n, true)
		// These would crash on an array in a temporary file, which is gone by now.
		Must(report.MarshalJSON())(t)
		Must(rarebit.Read(bytes.NewReader(fileOf(t, d))))(t)
	}
}

func TestErrorsHaveKindsAndNameNoFlags(t *testing.T) {
	good := commaSeparated(t, connections(200, 1))
	for _, c := range []struct {
		log     string
		options rarebit.Options
		kind    error
	}{
		{good, rarebit.Options{Learner: "forest"}, rarebit.ErrOption},
		{good, rarebit.Options{Settings: map[string]string{"dropout": "2"}}, rarebit.ErrOption},
		{good, rarebit.Options{Budget: "1/day", MaxFPR: new(0.1)}, rarebit.ErrOption},
		{good, rarebit.Options{Label: "verdict"}, rarebit.ErrMissingColumn},
		{good, rarebit.Options{Where: []string{"proto=sctp"}}, rarebit.ErrNoRecords},
		{good, rarebit.Options{Test: "2031-01-01"}, rarebit.ErrPeriods},
		{good + "short,line\n" + good, rarebit.Options{}, rarebit.ErrBadRecord},
		{"a,b\n1,2\n3,4\n", rarebit.Options{}, rarebit.ErrLabels},
		{"\x1f\x8b\x08\x00\x00", rarebit.Options{}, rarebit.ErrUnreadable},
		{"", rarebit.Options{}, rarebit.ErrNoRecords},
		{strings.Repeat(`{"a":`, 100) + "1" + strings.Repeat("}", 100), rarebit.Options{}, rarebit.ErrLimit},
	} {
		_, _, err := rarebit.TrainOn(t.Context(), rarebit.FromReader("log", strings.NewReader(c.log)), c.options)
		if !errors.Is(err, c.kind) || strings.Contains(err.Error(), "--") {
			t.Errorf("the error is %q, want one of the kind %q that names no flag", err, c.kind)
		}
	}
	_, _, err := rarebit.Train(t.Context(), []string{"absent.csv"}, rarebit.Options{})
	Equal(t, "an absent file is the system's error", errors.Is(err, fs.ErrNotExist), true)
	_, err = rarebit.Read(strings.NewReader(good))
	Equal(t, "a log is no model", errors.Is(err, rarebit.ErrNotModel), true)
}

func TestInspectDriftAndAnotherToolsScores(t *testing.T) {
	records := connections(1000, 1)
	inspection := Must(rarebit.Inspect(t.Context(), rarebit.FromRecords(records), rarebit.Options{}))(t)
	Equal(t, "columns", len(inspection.Columns), 10)
	Equal(t, "problems", len(inspection.Problems), 0)

	d, _ := trainOn(t, records, rarebit.Options{Learner: "svm"})
	Equal(t, "members", len(d.Describe().Members), 1)
	for _, r := range records {
		r["proto"] = "udp"
		r["alarm"] = map[any]int{"scan": 1}[r["label"]]
	}
	drift := Must(d.Drift(t.Context(), rarebit.FromRecords(records), rarebit.Options{}))(t)
	Equal(t, "the column that moved most", drift.Columns[0].Column, "proto")
	perfect := Must(rarebit.EvaluateColumn(t.Context(), rarebit.FromRecords(records), "alarm", rarebit.Options{Label: "label"}))(t)
	Equal(t, "AP", perfect.AP, 1)
}
