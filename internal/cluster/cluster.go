// Package cluster is the executor that runs on other machines. The driver learns from a sample of each table
// that they draw, and judges by the scores that they give to every record of the later periods.
package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"example.com/rarebit/internal/fault"
	"example.com/rarebit/internal/source"
)

// Cluster is a train.Executor for one run.
type Cluster struct {
	Run    func(ctx context.Context, r *Request) error `json:"-"`
	Folder string                                      `json:"folder"` // private, and removed by the caller
	Tasks  int                                         `json:"slots"`  // that run at once
	Normal int                                         `json:"normal"` // how many normal records to sample from each table

	requests int
	samples  []string // the file of each table's sample
}

// Request asks for `rarebit task` to be run on each part of a table, or else a number of times.
type Request struct {
	Files []string `json:"files"` // to ship to one folder; the first is the Task
	Table string   `json:"table,omitempty"`
	Count int      `json:"count,omitempty"`
	Into  string   `json:"into"` // the file that gets the tasks' outputs, in order
}

// Connect returns the cluster that spark/rarebit_spark.py describes in JSON, with a socket that this process has
// inherited. Each request is a line of JSON on that, and the answer is an error's text, or "".
func Connect(description string) (*Cluster, error) {
	var lent struct {
		Cluster
		Socket uintptr `json:"socket"`
	}
	if err := json.Unmarshal([]byte(description), &lent); err != nil {
		return nil, fault.Optionf("{Cluster} is not what spark/rarebit_spark.py passes: %w", err)
	}
	lent.Run = over(os.NewFile(lent.Socket, "the cluster"))
	return &lent.Cluster, nil
}

func over(socket io.ReadWriter) func(context.Context, *Request) error {
	requests, answers := json.NewEncoder(socket), json.NewDecoder(socket)
	return func(_ context.Context, r *Request) error {
		var failure string
		if err := errors.Join(requests.Encode(r), answers.Decode(&failure)); err != nil {
			return fmt.Errorf("the cluster's driver has gone: %w", err)
		}
		if failure != "" {
			return errors.New(failure)
		}
		return nil
	}
}

// run returns the file of the outputs.
func (c *Cluster) run(ctx context.Context, task *Task, r Request) (string, error) {
	text, err := json.Marshal(task)
	if err != nil {
		return "", err
	}
	c.requests++
	r.Into = filepath.Join(c.Folder, fmt.Sprint(filepath.Base(c.Folder), "-", c.requests)) // Spark ships a name only once
	r.Files = append([]string{r.Into + ".json"}, r.Files...)
	if err := os.WriteFile(r.Files[0], text, 0o600); err != nil {
		return "", err
	}
	return r.Into, c.Run(ctx, &r)
}

// runOver returns a file of outputs for each table.
func (c *Cluster) runOver(ctx context.Context, task *Task, tables []source.Input) (outputs []string, err error) {
	for _, table := range tables {
		if table.Reader != nil || table.Feed != nil {
			return nil, fault.Optionf("a cluster reads only tables that have a path")
		}
		output, err := c.run(ctx, task, Request{Table: table.Name})
		if err != nil {
			return nil, err
		}
		if info, err := os.Stat(output); err == nil && info.Size() == 0 {
			return nil, fault.Of(fault.ErrNoRecords, "%s has no records; check the path, and any {Where}", table.Name)
		}
		outputs = append(outputs, output)
	}
	return outputs, nil
}
