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
	s.visited = s.counts
	if perClass > 0 {
		s.visited = [2]int{min(s.counts[0], perClass), min(s.counts[1], perClass)}
	}
	disk, onDisk := data.X.(OnDisk)
	switch {
	case onDisk:
		s.disk = disk
		s.decks = [2]deck{deckOfRuns(0, s.counts[0]), deckOfRuns(s.counts[0], len(data.Y))}
	case s.visited == s.counts:
		s.order = inOrder(len(data.Y))
	default:
		s.decks = decksOfRecords(data.Y, s.counts)
	}
	return s
}

// inOrder returns 0, 1, …, n−1.
func inOrder(n int) []int32 {
	order := make([]int32, n)
	for i := range order {
		order[i] = int32(i)
	}
	return order
}

// decksOfRecords returns a deck for each class, with one record on each card.
func decksOfRecords(labels []bool, counts [2]int) (decks [2]deck) {
	for class := range decks {
		decks[class] = deck{cards: make([]int32, 0, counts[class]), run: 1, end: len(labels)}
	}
	for i, y := range labels {
		d := &decks[kernel.Bit(y)]
		d.cards = append(d.cards, int32(i))
	}
	return decks
}

// deckOfRuns returns a deck of the records [from, to), with blockRun of them on each card.
func deckOfRuns(from, to int) deck {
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
	return func(yield func([]int32) bool) {
		for from := 0; from < s.size(); from += window {
			if s.decks[0].cards != nil {
				s.dealWindow(from, min(from+window, s.size()))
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

// dealWindow fills s.order with the places [from, to) of an epoch. Each class has its share of them.
func (s *sampler) dealWindow(from, to int) {
	positivesBefore := func(n int) int { return int(int64(n) * int64(s.visited[1]) / int64(s.size())) }
	positives := positivesBefore(to) - positivesBefore(from)
	s.order = slices.Grow(s.order[:0], to-from)
	s.order = s.deal(s.order, &s.decks[0], to-from-positives)
	s.order = s.deal(s.order, &s.decks[1], positives)
}

// deal appends the next count records of d to order.
func (s *sampler) deal(order []int32, d *deck, count int) []int32 {
	for range count {
		if d.from == d.to {
			d.from = int(s.draw(d.cards, d.next))
			d.to = min(d.from+d.run, d.end)
			d.next = (d.next + 1) % len(d.cards)
			if s.disk != nil && !s.skipping {
				s.disk.Fetch(d.from, d.to)
			}
		}
		order = append(order, int32(d.from))
		d.from++
	}
	return order
}

// draw is one step of Fisher and Yates's shuffle.
func (s *sampler) draw(records []int32, i int) int32 {
	j := i + s.random.IntN(len(records)-i)
	records[i], records[j] = records[j], records[i]
	return records[i]
}
