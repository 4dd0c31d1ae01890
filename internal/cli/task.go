package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"os"
	"path/filepath"

	"example.com/rarebit/internal/cluster"
	"example.com/rarebit/internal/source"
	"example.com/rarebit/internal/spill"
	"github.com/spf13/cobra"
)

// task is what a cluster's executors run.
func (a *app) task() *cobra.Command {
	var share float64
	c := &cobra.Command{
		Use:    "task TASK [FILE]",
		Args:   needs(1, 2, "a task, and perhaps a file"),
		Hidden: true,
		RunE:   a.run(func(ctx context.Context, args []string) error { return a.runTask(ctx, args, share) }),
	}
	c.Flags().Float64Var(&share, "share", 1, "of the table's bytes")
	a.partFlag(c.Flags())
	a.memoryFlag(c.Flags())
	return c
}

func (a *app) runTask(ctx context.Context, args []string, share float64) error {
	text, err := os.ReadFile(args[0])
	if err != nil {
		return err
	}
	var task cluster.Task
	if err := json.Unmarshal(text, &task); err != nil {
		return err
	}
	part, err := source.ParsePart(a.options.Part)
	if err != nil {
		return err
	}
	collectOften()
	space := spill.New(a.options.Memory)
	defer space.Close()
	mine := &cluster.Assignment{
		Folder:  filepath.Dir(args[0]),
		Part:    part,
		Share:   share,
		Threads: a.options.Threads,
		Space:   space,
		Voice:   asFlags,
	}
	if len(args) > 1 {
		mine.File = args[1]
	}
	out := bufio.NewWriter(a.out.w)
	if err := task.Do(ctx, out, mine); err != nil {
		return err
	}
	return out.Flush()
}
