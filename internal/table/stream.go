package table

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"example.com/rarebit/internal/parallel"
)

// Consumer takes the blocks of a stream. A block is valid until Emit returns.
type Consumer struct {
	// Work, if set, is called for several blocks at once, each with its own worker number below Workers.
	Work func(worker int, b *Block) error
	// Emit is called for one block at a time, in order.
	Emit func(worker int, b *Block) error

	// If set, after follows Emit out of turn, and the blocks' memory is left alone for as long as it keeps them.
	after func(worker int, b *Block) (keeps bool, err error)
}

// DisplayName is how messages name a path.
func DisplayName(path string) string {
	if path == "-" {
		return "standard input"
	}
	return path
}

// Workers is the number of goroutines that parse. One more than the threads covers for one that waits its turn.
func (o *Options) Workers() int {
	const most = 16 // bounds the memory in flight; one reader cannot feed more
	if threads := parallel.Threads(o.Threads); threads > 1 {
		return min(threads+1, most)
	}
	return 1
}

// pipeline parses chunks on several workers while the next ones are being read and decompressed.
type pipeline struct {
	ctx     context.Context //nolint:containedctx // a pipeline lives within one call
	jobs    chan job
	turn    chan struct{} // closed when the last job so far has been emitted
	buffers chan []byte
}

type job struct {
	source     *Source
	parse      func(b *builder) error
	turn, next chan struct{}
}

// submit queues the parsing of one block.
func (p *pipeline) submit(source *Source, parse func(b *builder) error) error {
	j := job{source, parse, p.turn, make(chan struct{})}
	select {
	case p.jobs <- j:
		p.turn = j.next
		return nil
	case <-p.ctx.Done():
		return context.Cause(p.ctx)
	}
}

// Stream reads the paths in constant memory, and returns the count of what it repaired.
// A path is a file, a folder, or "-" for standard input.
func Stream(parent context.Context, paths []string, o *Options, c Consumer) (*Repairs, error) {
	ctx, stop := context.WithCancelCause(parent)
	defer stop(nil)
	p := &pipeline{ctx: ctx, jobs: make(chan job, 2), turn: make(chan struct{}), buffers: make(chan []byte, o.Workers()+4)}
	close(p.turn)

	// The reader is not waited for after a failure or cancellation, as a pipe may keep it blocked.
	var repairs Repairs
	files, readErr := &opener{planner: newPlanner(o), pipeline: p}, make(chan error, 1)
	go func() {
		defer close(p.jobs)
		var err error
		for ; files.path < len(paths) && err == nil; files.path++ {
			err = files.openPath(paths[files.path])
		}
		readErr <- err
	}()

	var workers sync.WaitGroup
	var last *Source
	unmet := slices.Clone(o.Where) // those whose column no block has had
	for worker := range o.Workers() {
		b := &builder{Options: o, taken: -1}
		if c.after != nil {
			b.taken = 0
		}
		workers.Go(func() {
			for j, ok := receive(ctx, p.jobs); ok; j, ok = receive(ctx, p.jobs) {
				block, err := j.run(b)
				if err == nil && c.Work != nil {
					err = c.Work(worker, block)
				}
				if receive(ctx, j.turn); err == nil && ctx.Err() == nil {
					if repairs.Add(&block.Repairs); block.Source != last {
						last = block.Source
						repairs.Add(&last.repairs)
					}
					unmet = slices.DeleteFunc(unmet, func(c Condition) bool { return block.Find(c.Column) >= 0 })
					err = c.Emit(worker, block)
				}
				if err != nil {
					stop(err)
				}
				if close(j.next); c.after != nil && ctx.Err() == nil {
					if keeps, err := c.after(worker, block); err != nil {
						stop(err)
					} else if !keeps {
						b.taken = -1
					}
				}
			}
		})
	}
	if workers.Wait(); ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	err := <-readErr
	if repairs[SkippedFile] = files.skipped; err == nil && len(unmet) > 0 && repairs[NotPicked] > 0 && !unmet[0].Not && o.Part.Count <= 1 {
		err = &Error{File: last.Name, Err: fmt.Errorf("no record has a column %q to pick by (%s); check --where", unmet[0].Column, unmet[0])}
	}
	return &repairs, err
}

func receive[T any](ctx context.Context, channel <-chan T) (value T, ok bool) {
	select {
	case value, ok = <-channel:
	case <-ctx.Done():
	}
	return value, ok
}

func (j job) run(b *builder) (block *Block, err error) {
	if err = j.parse(b); b.Extracts {
		block = b.block
	} else if err == nil {
		block, err = b.finish()
	}
	if placed := new(*Error); err != nil && !errors.As(err, placed) {
		err = &Error{File: j.source.Name, Err: err}
	}
	return block, err
}
