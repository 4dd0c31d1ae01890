package cli

import (
	"errors"
	"os"
	"strconv"
	"strings"

	"example.com/rarebit/internal/pipeline"
	"example.com/rarebit/internal/spill"
	"example.com/rarebit/internal/table"
	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// parsed is a flag that hands its text to a function.
type parsed func(text string) error

func (p parsed) Set(text string) error { return p(text) }
func (parsed) String() string          { return "" }
func (parsed) Type() string            { return "value" }

func optionalNumber(target **float64) parsed {
	return func(text string) error {
		x, err := strconv.ParseFloat(text, 64)
		if *target = &x; err != nil {
			return errors.New("give a number")
		}
		return nil
	}
}

func optionalShare(target **float64) parsed {
	return func(text string) error {
		x, ok := pipeline.ParseShare(text)
		if *target = &x; !ok {
			return errors.New("give a share, such as 0.001 or 0.1%")
		}
		return nil
	}
}

func baseRateFlag(flags *pflag.FlagSet, target *float64) {
	flags.Var(parsed(func(text string) error {
		var ok bool
		if *target, ok = pipeline.ParseShare(text); !ok || *target == 0 || *target == 1 {
			return errors.New("give a share between 0 and 1, such as 0.0001 or 0.01%")
		}
		return nil
	}), "base-rate", "also state the precision at this real `share` of attacks, such as 0.01%")
}

// list gathers comma-separated values from every use of a flag. Unlike pflag's own, it keeps an empty one.
func list(target *[]string) parsed {
	return func(text string) error {
		*target = append(*target, strings.Split(text, ",")...)
		return nil
	}
}

func lowered(target *string) parsed {
	return func(text string) error {
		*target = strings.ToLower(text)
		return nil
	}
}

// memoryFlag declares the limit of the commands that hold a whole log.
func (a *app) memoryFlag(flags *pflag.FlagSet) {
	flags.Var(parsed(func(text string) error {
		const least = 1 << 20
		size, err := humanize.ParseBytes(text)
		if a.memory = int(min(size, spill.Unlimited)); err != nil || size < least {
			return errors.New("give a size with its unit, such as 2GiB or 500MB")
		}
		return nil
	}), "memory", "keep within this `size`, such as 2GiB, using temporary files (default: 3/4 of what the machine or container allows)")
}

// partFlag declares the share of each file to read.
func partFlag(flags *pflag.FlagSet, part *table.Part) {
	flags.Var(parsed(func(text string) (err error) {
		*part, err = table.ParsePart(text)
		return err
	}), "part", "read only part `K/N` of each file, so that N processes can share it")
}

// readFlags declares how files are read.
func (a *app) readFlags(c *cobra.Command, o *table.Options) {
	flags := c.Flags()
	flags.SortFlags = false
	flags.Var(parsed(func(text string) error {
		conditions, err := table.ParseConditions([]string{text})
		o.Where = append(o.Where, conditions...)
		return err
	}), "where", "pick records by a `condition`: COLUMN=VALUE[,VALUE] or COLUMN!=VALUE; may be repeated")
	flags.Var(list(&o.Columns), "columns", "the `names` of the columns, for a file without a header")
	flags.Var(parsed(func(text string) error {
		o.Encoding = text
		return table.CheckEncoding(text)
	}), "encoding", "the text's `encoding`, such as windows-1252 (default UTF-8, or what a byte order mark says)")
	flags.Var(parsed(func(text string) error {
		if o.Decimal = map[string]table.Mark{".": table.Point, "point": table.Point, ",": table.Comma, "comma": table.Comma}[text]; o.Decimal == 0 {
			return errors.New("use point or comma")
		}
		return nil
	}), "decimal", "the decimal `mark`, point or comma (default: what the first lines show)")
	c.PreRun = func(*cobra.Command, []string) { o.Threads, o.Stdin = a.threads, os.Stdin }
}

// inputFlags declares how labelled logs are read.
func (a *app) inputFlags(c *cobra.Command, in *pipeline.Input) {
	flags := c.Flags()
	flags.StringVar(&in.Label, "label", "", "the `column` of the labels (default: found by name and content)")
	flags.StringVar(&in.Labels, "labels", "", "a `file` with one label for each record, in place of a column")
	flags.Var(list(&in.Normal), "normal", "the label's `values` that mean normal traffic; the rest are attacks")
	flags.Var(list(&in.Attack), "attack", "the label's `values` that mean attacks; the rest are normal")
	flags.Var(list(&in.Ignore), "ignore", "the label's `values` whose records are left out")
	flags.StringVar(&in.Family, "family", "", "the `column` that names the kind of attack, or none (default: found)")
	flags.StringVar(&in.Time, "time", "", "the `column` of the clock, or none (default: found)")
	flags.Var(parsed(func(text string) error {
		if in.TimeFormat = text; strings.Contains(text, "%Z") {
			return errors.New("a zone's name (%Z) does not fix its offset; write the times with an offset, for %z")
		}
		return nil
	}), "time-format", "the clock's `spelling`, as for strptime: '%d/%m/%Y %H:%M'")
	flags.BoolVar(&in.SkipBad, "skip-bad-lines", false, "leave out lines that cannot be read, and count them")
	a.readFlags(c, &in.Options)
	a.memoryFlag(flags)
}

func featureFlags(flags *pflag.FlagSet, in *pipeline.Input) {
	flags.StringVar(&in.Weight, "weight", "", "a `column` of weights for the training loss")
	flags.Var(list(&in.Drop), "drop", "`columns` that must not be features")
	flags.Var(list(&in.Use), "use", "`columns` to use although they look like identifiers, clocks or labels")
}

// needs is a check of the arguments that says what is missing.
func needs(least, most int, what string) cobra.PositionalArgs {
	return func(c *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return errors.New(c.Name() + " takes " + what)
		}
		return nil
	}
}

const many = 1 << 30
