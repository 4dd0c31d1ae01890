package parallel

import (
	"sync/atomic"
	"time"
)

// Pool runs a fixed number of tasks at once, many thousand times a second, without allocating.
//
// Each task has a home goroutine, which keeps its data in one core's cache, but whoever is free takes
// a task that nobody has begun. So a helper that the system has put aside costs nothing, and results
// do not depend on who ran what.
type Pool struct {
	slots   []slot
	work    func(task int)
	round   atomic.Int64 // −1 closes the pool
	pending atomic.Int32
	alone   bool // the helpers are left to sleep
}

type slot struct {
	claimed atomic.Int64 // the last round in which the task was taken
	asleep  atomic.Bool
	wake    chan struct{}
	_       [104]byte // one slot to a pair of cache lines
}

// spinTime is how long a goroutine polls before it sleeps. It outlasts the gaps within a training step.
const spinTime = 200 * time.Microsecond

// NewPool returns a pool for the given number of tasks. Close releases its goroutines.
func NewPool(tasks int) *Pool {
	p := &Pool{slots: make([]slot, tasks)}
	for home := range p.slots {
		p.slots[home].wake = make(chan struct{}, 1)
	}
	for home := 1; home < min(tasks, Threads(0)); home++ {
		go p.help(home)
	}
	return p
}

// Run calls work once for each task and waits for all of them.
func (p *Pool) Run(work func(task int)) {
	if len(p.slots) == 1 || p.alone {
		for task := range p.slots {
			work(task)
		}
		return
	}
	p.work = work
	p.pending.Store(int32(len(p.slots)))
	round := p.round.Add(1)
	p.wakeHelpers()
	p.take(0, round)
	p.slots[0].await(func() bool { return p.pending.Load() == 0 })
}

// Close ends the pool's goroutines.
func (p *Pool) Close() {
	p.round.Store(-1)
	p.wakeHelpers()
}

func (p *Pool) wakeHelpers() {
	for home := 1; home < len(p.slots); home++ {
		p.slots[home].rouse()
	}
}

func (p *Pool) take(home int, round int64) {
	for i := range p.slots {
		task := (home + i) % len(p.slots)
		if claimed := &p.slots[task].claimed; claimed.Load() == round-1 && claimed.CompareAndSwap(round-1, round) {
			p.work(task)
			if p.pending.Add(-1) == 0 {
				p.slots[0].rouse()
			}
		}
	}
}

func (p *Pool) help(home int) {
	for seen := int64(0); ; p.take(home, seen) {
		p.slots[home].await(func() bool { return p.round.Load() != seen })
		if seen = p.round.Load(); seen < 0 {
			return
		}
	}
}

// await polls ready for spinTime, and then sleeps until roused.
func (s *slot) await(ready func() bool) {
	var since time.Time
	for polls := 1; !ready(); polls++ {
		switch {
		case polls%4096 != 0:
		case since.IsZero():
			since = time.Now()
		case time.Since(since) > spinTime:
			s.asleep.Store(true)
			for !ready() {
				<-s.wake
			}
			s.asleep.Store(false)
		}
	}
}

func (s *slot) rouse() {
	if s.asleep.Load() {
		select {
		case s.wake <- struct{}{}:
		default:
		}
	}
}
