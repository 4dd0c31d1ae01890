package mlp

import (
	"iter"
	"math/rand/v2"
	"slices"

	"example.com/rarebit/internal/kernel"
)

// sampler deals the records of each epoch, in shuffled windows.
type sampler struct {
	random   *rand.Rand
	counts   [2]int // the records of each class
	visited  [2]int // how many of each an epoch visits
	decks    [2]deck
	order    []int32
	skipping bool   // the batches will not be read
	disk     OnDisk // nil for data in memory
}

// deck deals cards without end, each once before any comes again. A card is a run of records.
type deck struct {
	cards    []int32 // the first record of each run
	run, end int     // records in a run, and the end of the last one
	next     int     // the card to draw
	from, to int     // what is left of the card in hand
}

// A window of records on a disk comes from this many runs.
const blockRun, windowRuns = 256, 256

func newSampler(data *Data, perClass int, random *rand.Rand) *sampler {
	s := &sampler{random: random}
	for _, y := range data.Y {
		s.counts[kernel.Bit(y)]++
	}
	if s.visited = s.counts; perClass > 0 {
		s.visited = [2]int{min(s.counts[0], perClass), min(s.counts[1], perClass)}
	}
	switch s.disk, _ = data.X.(OnDisk); {
	case s.disk != nil:
		s.decks = [2]deck{blocks(0, s.counts[0]), blocks(s.counts[0], len(data.Y))}
	case s.visited == s.counts:
		s.order = make([]int32, len(data.Y))
		for i := range s.order {
			s.order[i] = int32(i)
		}
	default:
		for c := range s.decks {
			s.decks[c] = deck{cards: make([]int32, 0, s.counts[c]), run: 1, end: len(data.Y)}
		}
		for i, y := range data.Y {
			s.decks[kernel.Bit(y)].cards = append(s.decks[kernel.Bit(y)].cards, int32(i))
		}
	}
	return s
}

func blocks(from, to int) deck {
	d := deck{run: blockRun, end: to}
	for ; from < to; from += blockRun {
		d.cards = append(d.cards, int32(from))
	}
	return d
}

func (s *sampler) size() int { return s.visited[0] + s.visited[1] }

// weights undo the change that sampling makes to each class's share of the records.
func (s *sampler) weights() (factors [2]float64) {
	for c := range factors {
		factors[c] = float64(s.counts[c]) * float64(s.size()) / (float64(s.visited[c]) * float64(s.counts[0]+s.counts[1]))
	}
	return factors
}

// epoch yields the batches of the next epoch.
func (s *sampler) epoch(batch int) iter.Seq[[]int32] {
	window := s.size()
	if s.disk != nil {
		window = (blockRun*windowRuns + batch - 1) / batch * batch
	}
	attacksBefore := func(n int) int { return int(int64(n) * int64(s.visited[1]) / int64(s.size())) }
	return func(yield func([]int32) bool) {
		for from := 0; from < s.size(); from += window {
			if to := min(from+window, s.size()); s.decks[0].cards != nil {
				attacks := attacksBefore(to) - attacksBefore(from)
				s.order = s.deal(slices.Grow(s.order[:0], to-from), &s.decks[0], to-from-attacks)
				s.order = s.deal(s.order, &s.decks[1], attacks)
			}
			for i := range s.order {
				s.draw(s.order, i)
			}
			for records := range slices.Chunk(s.order, batch) {
				if !yield(records) {
					return
				}
			}
		}
	}
}

func (s *sampler) deal(order []int32, d *deck, count int) []int32 {
	for range count {
		if d.from == d.to {
			d.from, d.next = int(s.draw(d.cards, d.next)), (d.next+1)%len(d.cards)
			if d.to = min(d.from+d.run, d.end); s.disk != nil && !s.skipping {
				s.disk.Fetch(d.from, d.to)
			}
		}
		order, d.from = append(order, int32(d.from)), d.from+1
	}
	return order
}

// draw is one step of Fisher and Yates's shuffle.
func (s *sampler) draw(records []int32, i int) int32 {
	j := i + s.random.IntN(len(records)-i)
	records[i], records[j] = records[j], records[i]
	return records[i]
}
