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
	round   atomic.Int64 // counts the calls of Run, until it is closed
	pending atomic.Int32
	alone   bool // the helpers are left to sleep
}

type slot struct {
	claimed atomic.Int64 // the last round in which the task was taken
	asleep  atomic.Bool
	wake    chan struct{}
	_       [104]byte // one slot to a pair of cache lines
}

const closed = -1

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
	p.round.Store(closed)
	p.wakeHelpers()
}

func (p *Pool) wakeHelpers() {
	for home := 1; home < len(p.slots); home++ {
		p.slots[home].rouse()
	}
}

// take runs the tasks of the round that nobody has claimed, beginning with its own.
func (p *Pool) take(home int, round int64) {
	for i := range p.slots {
		task := (home + i) % len(p.slots)
		claimed := &p.slots[task].claimed
		if claimed.Load() == round-1 && claimed.CompareAndSwap(round-1, round) {
			p.work(task)
			if p.pending.Add(-1) == 0 {
				p.slots[0].rouse()
			}
		}
	}
}

func (p *Pool) help(home int) {
	var seen int64
	for {
		p.slots[home].await(func() bool { return p.round.Load() != seen })
		seen = p.round.Load()
		if seen == closed {
			return
		}
		p.take(home, seen)
	}
}

// await polls ready for spinTime, and then sleeps until roused.
func (s *slot) await(ready func() bool) {
	const pollsPerClock = 4096 // reading the clock costs more than a poll
	var since time.Time
	for polls := 1; !ready(); polls++ {
		if polls%pollsPerClock != 0 {
			continue
		}
		if since.IsZero() {
			since = time.Now()
		} else if time.Since(since) > spinTime {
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
