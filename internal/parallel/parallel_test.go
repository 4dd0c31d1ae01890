package parallel

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	. "example.com/rarebit/internal/testkit"
)

func TestPoolRunsEveryTaskOnce(t *testing.T) {
	for _, tasks := range []int{1, 2, 7} {
		pool := NewPool(tasks)
		counts := make([]int, tasks)
		for round := range 3000 {
			if round%1000 == 0 {
				time.Sleep(5 * spinTime) // the helpers fall asleep
			}
			pool.Run(func(task int) {
				counts[task]++
				if round%500 == 1 && task == 1 {
					time.Sleep(5 * spinTime) // the caller does
				}
			})
		}
		pool.Close()
		if slices.Min(counts) != 3000 || slices.Max(counts) != 3000 {
			t.Errorf("%d tasks ran %v times", tasks, counts)
		}
	}
}

func TestEachVisitsEveryIndex(t *testing.T) {
	var sum atomic.Int64
	Each(3, 100, func(_, i int) { sum.Add(int64(i)) })
	if sum.Load() != 4950 {
		t.Errorf("sum %d", sum.Load())
	}
}

func TestTryRunsEverythingIfNothingFails(t *testing.T) {
	for _, n := range []int{0, 1, 100} {
		visits := make([]int, n)
		Check(t, Try(3, n, func(_, i int) error {
			visits[i]++
			return nil
		}))
		Equal(t, "each index ran once", slices.Equal(visits, slices.Repeat([]int{1}, n)), true)
	}
}

func TestTryReturnsTheLowestErrorThoughItComesLast(t *testing.T) {
	low, high := errors.New("low"), errors.New("high")
	highFailed := make(chan struct{})
	err := Try(2, 10, func(_, i int) error {
		switch i {
		case 2:
			<-highFailed
			return low
		case 7:
			close(highFailed)
			return high
		}
		return nil
	})
	Equal(t, "the error", err, low)
}

func TestTryBeginsNoWorkAfterAnError(t *testing.T) {
	var ran []int
	err := Try(1, 10, func(_, i int) error {
		ran = append(ran, i)
		if i == 3 {
			return errors.New("the fourth")
		}
		return nil
	})
	Fails(t, err, "the fourth")
	Equal(t, "the work done", fmt.Sprint(ran), "[0 1 2 3]")
}

func TestChunksCoverTheRangeOnce(t *testing.T) {
	type state struct{ runs []string }
	for n, want := range map[int]string{0: "[]", 1: "[0-1]", 4: "[0-4]", 8: "[0-4 4-8]", 9: "[0-4 4-8 8-9]"} {
		for _, threads := range []int{0, 1, 2, 16} {
			var made atomic.Int64
			newState := func() *state {
				made.Add(1)
				return new(state)
			}
			states := Chunks(threads, n, 4, newState, func(s *state, from, to int) {
				s.runs = append(s.runs, fmt.Sprint(from, "-", to))
			})
			var runs []string
			for _, s := range states {
				Equal(t, "a state was used", len(s.runs) > 0, true)
				runs = append(runs, s.runs...)
			}
			slices.Sort(runs)
			Equal(t, "the runs", fmt.Sprint(runs), want)
			Equal(t, "the states returned", len(states), int(made.Load()))
			Equal(t, "at most a state for each thread", len(states) <= Threads(threads), true)
		}
	}
}
