package parallel

import (
	"slices"
	"sync/atomic"
	"testing"
	"time"
)

func TestPoolRunsEveryTaskOnce(t *testing.T) {
	for _, tasks := range []int{1, 2, 7} {
		pool, counts := NewPool(tasks), make([]int, tasks)
		for round := range 3000 {
			if round%1000 == 0 {
				time.Sleep(5 * spinTime) // the helpers fall asleep
			}
			pool.Run(func(task int) {
				if counts[task]++; round%500 == 1 && task == 1 {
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
