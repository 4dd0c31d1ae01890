package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"example.com/rarebit/internal/pipeline"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// clusterFlag is how spark/rarebit_spark.py lends its executors. It describes them in JSON, with a socket that
// this process inherits. Each request is a line of JSON on that, and the answer is an error's text, or "".
func clusterFlag(flags *pflag.FlagSet, o *pipeline.Options) {
	flags.Var(parsed(func(text string) error {
		var lent struct {
			pipeline.Cluster
			Socket uintptr
		}
		if err := json.Unmarshal([]byte(text), &lent); err != nil {
			return err
		}
		socket := os.NewFile(lent.Socket, "the cluster")
		requests, answers := json.NewEncoder(socket), json.NewDecoder(socket)
		o.Cluster = &lent.Cluster
		o.Cluster.Run = func(_ context.Context, r *pipeline.Request) error {
			var failure string
			if err := errors.Join(requests.Encode(r), answers.Decode(&failure)); err != nil {
				return fmt.Errorf("the cluster's driver has gone: %w", err)
			} else if failure != "" {
				return errors.New(failure)
			}
			return nil
		}
		return nil
	}), "cluster", "")
	flags.Lookup("cluster").Hidden = true
}

// task is what the executors run.
func (a *app) task() *cobra.Command {
	var mine pipeline.Assignment
	c := &cobra.Command{
		Use: "task TASK [FILE]", Args: needs(1, 2, "a task, and perhaps a file"), Hidden: true,
		RunE: a.run(func(ctx context.Context, args []string) error {
			var task pipeline.Task
			text, err := os.ReadFile(args[0])
			if err == nil {
				err = json.Unmarshal(text, &task)
			}
			if err != nil {
				return err
			}
			mine.Folder, mine.File, mine.Threads, mine.Space = filepath.Dir(args[0]), append(args, "")[1], a.threads, a.space()
			out := bufio.NewWriter(a.out.w)
			if err := task.Do(ctx, out, &mine); err != nil {
				return err
			}
			return out.Flush()
		}),
	}
	c.Flags().Float64Var(&mine.Share, "share", 1, "of the table's bytes")
	partFlag(c.Flags(), &mine.Part)
	a.memoryFlag(c.Flags())
	return c
}
