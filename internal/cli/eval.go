package cli

import (
	"context"
	"errors"
	"slices"
	"strings"

	"example.com/rarebit/internal/metric"
	"example.com/rarebit/internal/model"
	"example.com/rarebit/internal/pipeline"
	"example.com/rarebit/internal/report"
	"example.com/rarebit/internal/safefile"
	"github.com/spf13/cobra"
)

type evaluating struct {
	pipeline.EvalOptions
	page         string
	requirements []metric.Requirement
}

func (a *app) eval() *cobra.Command {
	var e evaluating
	c := &cobra.Command{
		Use: "eval MODEL FILE...", Args: needs(1, many, "a model and one or more labelled files; with --score-column, files alone"),
		Short: "Judge a model, or another tool's scores, on labelled logs",
		Example: `  rarebit eval flows.rarebit april.csv
  rarebit eval new.rarebit april.csv --against old.rarebit --require 'ap>=0.6'
  rarebit eval --score-column risk alerts.csv`,
	}
	flags, ownFiles := c.Flags(), many // the files after --trained-on belong to it
	c.RunE = a.run(func(ctx context.Context, args []string) error {
		if ownFiles < len(args) {
			args, e.TrainedOn = args[:ownFiles], append(e.TrainedOn, args[ownFiles:]...)
		}
		return a.runEvaluation(ctx, args, &e)
	})
	flags.StringVar(&e.page, "report", "", "also write a report as one HTML `file`")
	flags.StringVar(&e.AgainstName, "against", "", "compare with another `model` on the same records")
	flags.StringVar(&e.AgainstColumn, "against-column", "", "compare with another tool's scores in this `column`")
	flags.StringVar(&e.ScoreColumn, "score-column", "", "judge the scores in this `column`, without a model")
	flags.Var(optionalNumber(&e.MinScore), "min-score", "alert from this `score` on, in place of the model's threshold")
	flags.Var(parsed(func(path string) error {
		if e.TrainedOn = append(e.TrainedOn, path); flags.NArg() >= 2 {
			ownFiles = min(ownFiles, flags.NArg())
		}
		return nil
	}), "trained-on", "the `files` that the model was trained on, to find records in both; give them last")
	flags.Var(parsed(func(text string) error {
		for part := range strings.SplitSeq(text, ",") {
			requirement, err := metric.ParseRequirement(part)
			if e.requirements = append(e.requirements, requirement); err != nil {
				return err
			}
		}
		return nil
	}), "require", "exit with status 1 unless a `condition` such as 'ap>=0.6' holds; may be repeated")
	baseRateFlag(flags, &e.BaseRate)
	a.inputFlags(c, &e.Input)
	flags.Var(list(&e.Drop), "drop", "`columns` of an unsupported type to pass over")
	c.MarkFlagsMutuallyExclusive("against", "against-column")
	return c
}

func (a *app) runEvaluation(ctx context.Context, args []string, e *evaluating) (err error) {
	if err := safefile.Check([]string{e.page}, slices.Concat(args, e.TrainedOn, []string{e.AgainstName, e.Labels})...); err != nil {
		return err
	}
	e.Space = a.space()
	if e.Seed = a.seed; e.ScoreColumn == "" {
		if len(args) < 2 {
			return pipeline.Usagef("eval takes a model and one or more labelled files; with --score-column, files alone")
		}
		if e.Model, err = model.Load(args[0]); err != nil {
			return err
		}
		args = args[1:]
	}
	if e.AgainstName != "" {
		if e.Against, err = model.Load(e.AgainstName); err != nil {
			return err
		}
	}
	v, err := pipeline.Evaluate(ctx, args, &e.EvalOptions)
	if err != nil {
		return err
	}
	a.warnOfInput(v.Repairs, v.Surprises)
	if a.warn(v.Notes...); v.Ignored > 0 {
		a.warn(count(v.Ignored) + " records are left out, as their labels are empty, unknown or named by --ignore.")
	}
	j := report.OfEvaluation(v)
	if err := a.print(v, func(p *printer) {
		if v.Note != "" {
			p.linef("%s", v.Note)
		}
		p.verdict(j)
	}); err != nil {
		return err
	}
	if e.page != "" {
		page := report.Page{Judgement: j, Command: commandLine(), Note: v.Note, Notes: v.Notes, Repairs: v.Repairs, Model: e.Model}
		if err := page.Write(e.page); err != nil {
			return err
		}
	}
	var unmet []string
	for _, requirement := range e.requirements {
		if err := requirement.Check(v.Evaluation, v.Against); err != nil {
			unmet = append(unmet, err.Error())
		}
	}
	if unmet != nil {
		return errors.New(strings.Join(unmet, "; "))
	}
	return nil
}
