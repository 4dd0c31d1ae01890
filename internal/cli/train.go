package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"example.com/rarebit/internal/model"
	"example.com/rarebit/internal/pipeline"
	"example.com/rarebit/internal/report"
	"example.com/rarebit/internal/safefile"
	"github.com/spf13/cobra"
)

// training holds the flags that train, tune and demo share.
type training struct {
	pipeline.Options
	output, page, from string
}

func (a *app) trainingFlags(c *cobra.Command, t *training) {
	flags := c.Flags()
	flags.StringVarP(&t.output, "output", "o", "", "the model `file` to write (required)")
	flags.StringVar(&t.page, "report", "", "also write a report as one HTML `file`")
	flags.StringVar(&t.Valid, "valid", "", "the validation `period`: a file, a share, a starting time, or none (default 15%)")
	flags.StringVar(&t.Test, "test", "", "the test `period`, likewise (default: the latest 15%)")
	flags.Var(lowered(&t.Split), "split", "split by `time` or at random (default time, if there is a clock)")
	flags.StringVar(&t.Operating.Budget, "budget", "", "set the threshold for this many `alerts`: 100/day, 5/hour or 0.5% (default: the best F1)")
	flags.Var(optionalShare(&t.Operating.MaxFPR), "max-fpr", "set the threshold for at most this false-positive `rate`")
	flags.Var(optionalShare(&t.Operating.MinProbability), "min-probability", "alert from this `probability` on")
	flags.Var(optionalNumber(&t.Operating.MinScore), "min-score", "alert from this raw `score` on")
	baseRateFlag(flags, &t.BaseRate)
	flags.Var(lowered(&t.Baseline), "baseline", "the `model` to report beside a network: logistic or none (default logistic)")
	flags.StringVar(&t.from, "from", "", "continue from an earlier `model`, keeping its features")
	flags.StringVar(&t.Checkpoint, "checkpoint", "", "keep progress in this `file`, and resume from it if it exists; it is removed at the end")
	clusterFlag(flags, &t.Options)
	a.inputFlags(c, &t.Input)
	featureFlags(flags, &t.Input)
	t.Settings = pipeline.Settings{}
	for _, s := range pipeline.AllSettings {
		flags.Var(parsed(func(text string) error {
			t.Settings[s.Name] = text
			return nil
		}), s.Name, s.Help)
	}
}

// begin checks, before any work, that the results can be saved.
func (t *training) begin(a *app, paths []string) (err error) {
	if t.output == "" {
		return pipeline.Usagef("name the model file to write with -o")
	}
	if t.Seed = a.seed; t.from != "" {
		if t.From, err = model.Load(t.from); err != nil {
			return err
		}
	}
	if err := t.Check(); err != nil {
		return err
	}
	t.Space = a.space()
	return cmp.Or(safefile.Check([]string{t.output, t.page, t.Checkpoint}, slices.Concat(paths, []string{t.Valid, t.Test, t.Labels})...), safefile.Check([]string{t.page, t.Checkpoint}, t.from))
}

// rescue saves the best weights of an interrupted run, under a name that is not in use.
func (t *training) rescue(ctx context.Context, m *model.Model, cause error) error {
	if m == nil {
		return cause
	}
	path := t.output + ".interrupted"
	for n := 2; ; n++ {
		if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) || n > 1000 {
			break
		}
		path = fmt.Sprint(t.output, ".interrupted-", n)
	}
	if ctx.Err() != nil {
		cause = errors.New("interrupted")
	}
	if err := m.Save(path); err != nil {
		return fmt.Errorf("%w; %w", cause, err)
	}
	return fmt.Errorf("%w; the best weights so far are in %s, and %s was not touched", cause, path, t.output)
}

func (a *app) train() *cobra.Command {
	var t training
	c := &cobra.Command{
		Use: "train FILE... -o MODEL", Args: needs(1, many, "one or more files or folders, or - for standard input"),
		Short: "Train a detector on labelled logs, and judge it",
		Long: `Train splits the logs by time, fits a detector to the earliest records, sets its threshold on the
next ones, and judges it on the latest. Settings without a stated default come from the recipe.`,
		Example: `  rarebit train flows.csv -o flows.rarebit
  rarebit train logs/ --test 2026-03-11 --budget 100/day --report report.html -o flows.rarebit
  rarebit train flows.csv --recipe plain --hidden 256,256 --optimizer momentum -o flows.rarebit`,
		RunE: a.run(func(ctx context.Context, paths []string) error { return a.runTraining(ctx, paths, &t) }),
	}
	a.trainingFlags(c, &t)
	return c
}

func (a *app) runTraining(ctx context.Context, paths []string, t *training) error {
	if err := t.begin(a, paths); err != nil {
		return err
	}
	bar := a.progress("training")
	t.OnEpoch = bar.epoch
	m, r, err := pipeline.Train(ctx, paths, &t.Options)
	if bar.close(); err != nil {
		return t.rescue(ctx, m, err)
	}
	if err := a.save(t, m, r, nil); err != nil {
		return err
	}
	return a.print(r, func(p *printer) {
		p.training(r, m)
		p.saved(t)
	})
}

// save writes the model and the report, and passes on the notes.
func (a *app) save(t *training, m *model.Model, r *pipeline.Report, runs []report.Run) error {
	if err := m.Save(t.output); err != nil {
		return err
	}
	if info, err := os.Stat(t.Checkpoint); err == nil && info.Mode().IsRegular() {
		os.Remove(t.Checkpoint)
	}
	a.warnOfInput(r.Repairs, r.Surprises)
	if a.warn(r.Notes...); t.page == "" {
		return nil
	}
	page := report.Page{Judgement: report.OfTraining(r), Command: commandLine(), Note: r.Note, Notes: r.Notes, Repairs: r.Repairs, Model: m, Training: r, Runs: runs}
	if err := page.Write(t.page); err != nil {
		return fmt.Errorf("the model is in %s, but the report failed: %w", t.output, err)
	}
	return nil
}

func (p *printer) saved(t *training) {
	if t.page == "" {
		p.linef("\nThe model is in %s.", t.output)
	} else {
		p.linef("\nThe model is in %s, and the report in %s.", t.output, t.page)
	}
}

// commandLine spells the call so that a shell would repeat it.
func commandLine() string {
	words := []string{"rarebit"}
	for _, arg := range os.Args[1:] {
		if arg == "" || strings.Trim(arg, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:%@") != "" {
			arg = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
		words = append(words, arg)
	}
	return strings.Join(words, " ")
}
