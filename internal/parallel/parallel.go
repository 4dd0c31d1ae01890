// Package parallel shares work among goroutines.
package parallel

import (
	"cmp"
	"runtime"
	"sync"
	"sync/atomic"
)

// Threads turns a requested thread count into one to use. Zero selects every core that the process
// may use, which respects a container's CPU quota.
func Threads(requested int) int {
	if requested > 0 {
		return requested
	}
	return runtime.GOMAXPROCS(0)
}

// Each calls work(worker, i) for every i in [0, n), on up to threads goroutines numbered from 0.
// It suits jobs of a millisecond or more; Pool suits shorter ones.
func Each(threads, n int, work func(worker, i int)) {
	var next atomic.Int64
	drain := func(worker int) {
		for {
			i := next.Add(1) - 1
			if i >= int64(n) {
				return
			}
			work(worker, int(i))
		}
	}
	var helpers sync.WaitGroup
	for worker := 1; worker < min(Threads(threads), n); worker++ {
		helpers.Go(func() { drain(worker) })
	}
	drain(0)
	helpers.Wait()
}

// Try is Each for work that may fail. It returns the error of the lowest i, and begins no more work after one.
func Try(threads, n int, work func(worker, i int) error) error {
	errs := make([]error, n)
	var lowest atomic.Int64 // some i that failed; those below it still run
	lowest.Store(int64(n))
	Each(threads, n, func(worker, i int) {
		if int64(i) > lowest.Load() {
			return
		}
		errs[i] = work(worker, i)
		if errs[i] != nil {
			lowest.Store(int64(i))
		}
	})
	return cmp.Or(errs...)
}

// Chunks cuts [0, n) into runs of size items and shares them out. Each goroutine makes its working memory once,
// with newState. Chunks returns the states that were made.
func Chunks[S any](threads, n, size int, newState func() *S, work func(state *S, from, to int)) []*S {
	states := make([]*S, Threads(threads))
	Each(threads, (n+size-1)/size, func(worker, chunk int) {
		if states[worker] == nil {
			states[worker] = newState()
		}
		work(states[worker], chunk*size, min((chunk+1)*size, n))
	})
	made := states[:0]
	for _, state := range states {
		if state != nil {
			made = append(made, state)
		}
	}
	return made
}
