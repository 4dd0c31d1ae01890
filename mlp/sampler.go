package mlp

import "math/rand/v2"

// sampler deals the records of each epoch.
type sampler struct {
	random  *rand.Rand
	classes [2][]int32 // the records of each class; empty if every epoch visits all
	visited [2]int     // how many of each an epoch visits
	cursor  [2]int
	order   []int32
	labels  []label
}

func newSampler(data *Data, perClass int, posWeight float64, random *rand.Rand) *sampler {
	s := &sampler{random: random, labels: make([]label, len(data.Y))}
	var counts [2]int
	for _, y := range data.Y {
		counts[class(y)]++
	}
	if s.visited = counts; perClass > 0 {
		s.visited = [2]int{min(counts[0], perClass), min(counts[1], perClass)}
	}
	s.order = make([]int32, s.visited[0]+s.visited[1])

	// A class's weight undoes the change that sampling makes to its share of the records.
	factors := [2]float64{1, -posWeight}
	for c := range factors {
		factors[c] *= float64(counts[c]) * float64(len(s.order)) / (float64(s.visited[c]) * float64(len(data.Y)))
	}
	for i, y := range data.Y {
		s.labels[i] = label(factors[class(y)] * data.weight(i))
		if s.visited == counts {
			s.order[i] = int32(i)
		} else {
			s.classes[class(y)] = append(s.classes[class(y)], int32(i))
		}
	}
	return s
}

// next returns the records of the next epoch, shuffled.
func (s *sampler) next() []int32 {
	at := 0
	for c, records := range s.classes {
		for range min(s.visited[c], len(records)) { // Fisher and Yates's shuffle, resumed where the last epoch left it
			s.order[at] = s.draw(records, s.cursor[c])
			s.cursor[c], at = (s.cursor[c]+1)%len(records), at+1
		}
	}
	for i := range s.order {
		s.draw(s.order, i)
	}
	return s.order
}

func (s *sampler) draw(records []int32, i int) int32 {
	j := i + s.random.IntN(len(records)-i)
	records[i], records[j] = records[j], records[i]
	return records[i]
}
