package parallel

import "time"

// Pacer runs a pool's tasks on the calling goroutine alone while that is faster, as when the system has
// put the threads on cores that share no cache, or on busy ones. Who runs a task never changes a result.
type Pacer struct {
	Pool *Pool

	began, warm time.Time // of the stretch, and of its timed part
	steps       int       // in the timed part
	probing     bool
	pace        time.Duration // of a step in the last settled stretch
	patience    int           // probes in a row that lost
}

const (
	probeTime  = 400 * time.Microsecond // to warm up, and as much again to measure
	settleTime = 20 * probeTime
	longStep   = 3 * probeTime // beside which the exchange between cores is small
)

// Tick is called after each step, and steps must be of about one size.
func (p *Pacer) Tick() {
	if len(p.Pool.slots) == 1 {
		return
	}
	now := time.Now()
	if p.began.IsZero() {
		p.began = now
	}
	if p.warm.IsZero() {
		if now.Sub(p.began) >= probeTime {
			p.warm, p.steps = now, 0
		}
		return
	}
	p.steps++
	spent, wanted := now.Sub(p.warm), settleTime<<min(p.patience, 4)
	if p.probing {
		wanted = probeTime
	}
	if spent < wanted {
		return
	}
	pace := spent / time.Duration(p.steps)
	switch p.began, p.warm = now, (time.Time{}); {
	case p.probing && pace < p.pace:
		p.probing, p.patience = false, 0
	case p.probing:
		p.probing, p.patience, p.Pool.alone = false, p.patience+1, !p.Pool.alone
	case pace < longStep || p.Pool.alone:
		p.probing, p.pace, p.Pool.alone = true, pace, !p.Pool.alone
	}
}

// Pause ends a run of steps, so that other work neither is timed nor runs alone.
func (p *Pacer) Pause() { *p = Pacer{Pool: p.Pool, patience: p.patience}; p.Pool.alone = false }
