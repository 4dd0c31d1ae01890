package cli

import (
	"cmp"
	"context"
	"fmt"

	"example.com/rarebit/internal/metric"
	"example.com/rarebit/internal/pipeline"
	"example.com/rarebit/internal/report"
	"example.com/rarebit/internal/tune"
	"github.com/spf13/cobra"
)

func (a *app) tune() *cobra.Command {
	var t training
	var o tune.Options
	c := &cobra.Command{
		Use: "tune FILE... -o MODEL", Args: needs(1, many, "one or more files or folders, or - for standard input"),
		Short: "Train several settings, and keep the best on the validation period",
		Long: `Tune takes every flag of train. With --try it trains each combination from the same initial weights.
Without, it searches networks and linear models until the time limit. Only the winner sees the test period.`,
		Example: `  rarebit tune flows.csv --time-limit 30s -o flows.rarebit
  rarebit tune flows.csv --try optimizer=sgd,momentum,adam --try hidden=64,64x64 --report trials.html -o flows.rarebit`,
		RunE: a.run(func(ctx context.Context, paths []string) error { return a.runTuning(ctx, paths, &t, &o) }),
	}
	c.Flags().Var(parsed(func(text string) error {
		axis, err := tune.ParseAxis(text)
		o.Try = append(o.Try, axis)
		return err
	}), "try", "a setting and its `values`, such as dropout=0,0.5 or hidden=64,64x64; may be repeated")
	c.Flags().DurationVar(&o.TimeLimit, "time-limit", 0, "end after this `time`, such as 30s (default 1m for a search, none with --try)")
	c.Flags().IntVar(&o.Trials, "trials", 0, "end a search after `N` trials, with no time limit unless one is given (default 120)")
	c.Args = cobra.MatchAll(c.Args, func(*cobra.Command, []string) error {
		if c.Flags().Changed("trials") && (o.Trials < 1 || o.Try != nil) {
			return pipeline.Usagef("--trials is the size of a search; it must be 1 or more, and does not go with --try")
		}
		return nil
	})
	a.trainingFlags(c, &t)
	return c
}

func (a *app) runTuning(ctx context.Context, paths []string, t *training, o *tune.Options) error {
	if o.TimeLimit < 0 {
		return pipeline.Usagef("--time-limit is %v; it must be above 0", o.TimeLimit)
	}
	if err := t.begin(a, paths); err != nil {
		return err
	}
	bar := a.progress("tuning")
	o.OnTrial = func(done, planned int, best metric.Figure) {
		bar.show(done, planned, fmt.Sprintf("%d trials, best AP %v", done, best))
	}
	m, r, err := tune.Run(ctx, paths, &t.Options, o)
	if bar.close(); err != nil {
		return t.rescue(ctx, m, err)
	}
	var runs []report.Run
	for _, trial := range r.Trials {
		runs = append(runs, report.Run{Name: cmp.Or(trial.Settings.String(), "the defaults"), ValidAP: trial.ValidAP, Outcome: trial.Outcome, History: trial.Training.History})
	}
	if err := a.save(t, m, r.Report, runs); err != nil {
		return err
	}
	return a.print(r, func(p *printer) {
		const listed = 10
		rows := [][]string{{"validation AP", "outcome", "settings"}}
		for k, run := range runs {
			if k < listed || run.Outcome == tune.Averaged {
				rows = append(rows, []string{run.ValidAP.String(), run.Outcome, run.Name})
			}
		}
		p.linef("%s", p.emphasis(fmt.Sprintf("%d trials, best first", len(runs))))
		p.table("rll", rows)
		p.linef("")
		p.training(r.Report, m)
		p.saved(t)
	})
}
