package cli

import (
	"context"
	"errors"
	"fmt"

	"example.com/rarebit/internal/model"
	"example.com/rarebit/internal/pipeline"
	"example.com/rarebit/internal/score"
	"example.com/rarebit/internal/table"
	"github.com/spf13/cobra"
)

func (a *app) score() *cobra.Command {
	var o score.Options
	c := &cobra.Command{
		Use: "score MODEL [FILE...]", Args: needs(1, many, "a model, and files or standard input"),
		Short: "Score logs: one line for each record, in order",
		Long: `Score writes score,probability,alert for each record, as it arrives. A line that cannot be read is
reported and gets empty cells, and the exit status is then 1.`,
		Example: `  rarebit score flows.rarebit today.csv > scores.csv
  tail -F conn.log | rarebit score conn.rarebit --alerts --explain --keep ts,id.orig_h
  rarebit score conn.rarebit conn.log --group-by id.orig_h --top 20`,
		RunE: a.run(func(ctx context.Context, args []string) error { return a.runScoring(ctx, args, &o) }),
	}
	flags := c.Flags()
	flags.Var(list(&o.Keep), "keep", "`columns` to carry through to the output")
	flags.BoolVar(&o.Alerts, "alerts", false, "write only the records that alert")
	flags.IntVar(&o.Top, "top", 0, "write only the `N` highest scores, highest first")
	flags.BoolVar(&o.Explain, "explain", false, "add the three strongest reasons for each alert")
	flags.StringVar(&o.GroupBy, "group-by", "", "fold the alerts into one line for each value of this `column`")
	flags.Var(parsed(func(text string) error {
		if o.JSON = text == "jsonl" || text == "json"; !o.JSON && text != "csv" {
			return errors.New("use csv or jsonl")
		}
		return nil
	}), "format", "the output's `format`: csv or jsonl (default csv; --json means jsonl)")
	a.readFlags(c, &o.Options)
	partFlag(flags, &o.Part)
	c.Args = cobra.MatchAll(c.Args, func(*cobra.Command, []string) error {
		if flags.Changed("top") && o.Top < 1 {
			return pipeline.Usagef("--top is %d; it must be 1 or more", o.Top)
		}
		return nil
	})
	return c
}

func (a *app) runScoring(ctx context.Context, args []string, o *score.Options) error {
	m, err := model.Load(args[0])
	if err != nil {
		return err
	}
	paths, bad := args[1:], 0
	if len(paths) == 0 {
		paths = []string{"-"}
	}
	const reported = 100
	o.JSON, o.Notice, o.Bad = o.JSON || a.json, func(text string) { a.warn(text) }, func(fault *table.Error) {
		if bad++; bad <= reported {
			a.log.linef("%v", fault)
		} else if bad == reported+1 {
			a.warn("Further bad lines are only counted.")
		}
	}
	totals, err := score.Write(ctx, a.out.w, m, paths, o)
	if err != nil {
		return err
	}
	if a.warnOfInput(totals.Repairs.Describe(), totals.Surprises); bad > 0 {
		return fmt.Errorf("%s of the lines could not be scored", count(bad))
	}
	return nil
}
