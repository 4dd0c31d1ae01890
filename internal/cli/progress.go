package cli

import (
	"fmt"
	"math"
	"sync/atomic"

	"example.com/rarebit/mlp"
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
)

// progress is a bar on standard error. It is nil, and does nothing, unless that is a terminal.
type progress struct {
	display *mpb.Progress
	bar     *mpb.Bar
	status  atomic.Value
}

func (a *app) progress(name string) *progress {
	if !a.log.isTerminal {
		return nil
	}
	p := &progress{display: mpb.New(mpb.WithOutput(a.log.w), mpb.WithWidth(30))}
	p.status.Store("reading")
	p.bar = p.display.AddBar(0, mpb.PrependDecorators(decor.Name(name)),
		mpb.AppendDecorators(decor.Any(func(decor.Statistics) string { return fmt.Sprint(p.status.Load()) })))
	return p
}

func (p *progress) show(done, total int, status string) {
	if p != nil {
		p.status.Store(status)
		p.bar.SetTotal(int64(total), false)
		p.bar.SetCurrent(int64(done))
	}
}

func (p *progress) epoch(e mlp.Epoch, epochs int) error {
	status := fmt.Sprintf("epoch %d of %d, loss %.4f", e.Epoch, epochs, e.TrainLoss)
	if !math.IsNaN(e.ValidAP) {
		status += fmt.Sprintf(", AP %.3f", e.ValidAP)
	}
	p.show(e.Epoch, epochs, status)
	return nil
}

func (p *progress) close() {
	if p != nil {
		p.bar.Abort(true)
		p.display.Wait()
	}
}
