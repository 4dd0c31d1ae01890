package cli

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"example.com/rarebit/internal/safefile"
	"example.com/rarebit/internal/synthetic"
	"github.com/spf13/cobra"
)

func (a *app) demo() *cobra.Command {
	return &cobra.Command{
		Use: "demo [DIR]", Args: needs(0, 1, "at most one folder"),
		Short:   "Invent two weeks of flows, train on them, and leave the data, model and report in DIR",
		Example: "  rarebit demo\n  rarebit demo /tmp/trial --seed 7",
		RunE: a.run(func(ctx context.Context, args []string) error {
			dir := append(args, "rarebit-demo")[0]
			data := filepath.Join(dir, "synthetic-flows.csv")
			var flows bytes.Buffer
			if err := synthetic.Write(&flows, synthetic.DemoRecords, a.seed); err != nil {
				return err
			}
			if err := os.MkdirAll(dir, 0o750); err != nil {
				return fmt.Errorf("%w; name a folder that can be written", err)
			}
			if err := safefile.Write(data, flows.Bytes()); err != nil {
				return err
			}
			t := &training{output: filepath.Join(dir, "synthetic.rarebit"), page: filepath.Join(dir, "synthetic-report.html")}
			t.Valid, t.Test, t.Threads = synthetic.ValidStart.Format(time.DateOnly), synthetic.TestStart.Format(time.DateOnly), a.threads
			t.Note = "Synthetic data: these flows are invented, and the figures say nothing of real traffic."
			if err := a.runTraining(ctx, []string{data}, t); err != nil || a.json {
				return err
			}
			a.out.linef("\nNext, try:\n  rarebit inspect %s\n  rarebit score %s %[1]s --top 5 --explain --keep time,label", data, t.output)
			return nil
		}),
	}
}
