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
			p.warm = now
			p.steps = 0
		}
		return
	}
	p.steps++
	spent := now.Sub(p.warm)
	wanted := settleTime << min(p.patience, 4)
	if p.probing {
		wanted = probeTime
	}
	if spent < wanted {
		return
	}
	pace := spent / time.Duration(p.steps)
	p.began = now
	p.warm = time.Time{}
	p.choose(pace)
}

// choose decides how the next stretch runs, from the pace of the one that has ended.
// A probe is a short stretch that tries the other way.
func (p *Pacer) choose(pace time.Duration) {
	switch {
	case p.probing && pace < p.pace: // the probe won, so its way stays
		p.probing = false
		p.patience = 0
	case p.probing:
		p.probing = false
		p.patience++
		p.Pool.alone = !p.Pool.alone
	case pace < longStep || p.Pool.alone:
		p.probing = true
		p.pace = pace
		p.Pool.alone = !p.Pool.alone
	}
}

// Pause ends a run of steps, so that other work neither is timed nor runs alone.
func (p *Pacer) Pause() {
	*p = Pacer{Pool: p.Pool, patience: p.patience}
	p.Pool.alone = false
}
