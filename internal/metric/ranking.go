// Package metric turns scores and labels into figures. A figure that is undefined is NaN.
package metric

import (
	"math"
	"slices"

	"example.com/rarebit/internal/kernel"
	"example.com/rarebit/internal/spill"
)

// Ranking is a set of labelled scores, sorted from the highest down. The zero value is ready for Reset.
type Ranking struct {
	Records, Attacks int

	keys, spare []uint64 // see keyOf
	weights     []float32
	space       *spill.Space
}

// keyOf packs a record so that the highest score sorts first: the score's order in the high half,
// then the record's index, then its label, which is 1 for an attack.
func keyOf(score float32, record, label int) uint64 {
	order := kernel.Descending(math.Float32bits(score + 0)) // +0 turns −0 into 0
	return uint64(order)<<32 | uint64(record<<1|label)
}

func scoreOf(key uint64) float32 { return math.Float32frombits(kernel.Descending(uint32(key >> 32))) }
func recordOf(key uint64) int    { return int(uint32(key) >> 1) }
func labelOf(key uint64) int     { return int(key & 1) }
func sameScore(a, b uint64) bool { return a>>32 == b>>32 }

// Rank sorts the scores, none of which may be NaN. It fails only if a temporary file cannot be written.
func Rank(space *spill.Space, scores []float32, attack []bool) (*Ranking, error) {
	return RankWeighted(space, scores, attack, nil)
}

// RankWeighted is Rank with the weights of Reset.
func RankWeighted(space *spill.Space, scores []float32, attack []bool, weights []float32) (*Ranking, error) {
	keys, err := spill.Make[uint64](space, len(scores))
	if err != nil {
		return nil, err
	}
	spare, err := spill.Make[uint64](space, len(scores))
	if err != nil {
		spill.Free(space, keys)
		return nil, err
	}
	r := &Ranking{keys: keys, spare: spare, space: space}
	r.Reset(scores, attack, weights)
	spill.Free(space, r.spare)
	r.spare = nil
	return r, nil
}

// Reset ranks new scores in r's memory. If weights is not nil, record i counts weights[i] times in Points.
func (r *Ranking) Reset(scores []float32, attack []bool, weights []float32) {
	keys := resized(r.keys, len(scores))
	spare := resized(r.spare, len(scores))
	attacks := 0
	for i, score := range scores {
		label := kernel.Bit(attack[i])
		keys[i] = keyOf(score, i, label)
		attacks += label
	}
	r.keys, r.spare = kernel.SortByHighHalf(keys, spare)
	r.Records = len(scores)
	r.Attacks = attacks
	r.weights = weights
}

// resized returns n keys of any value, in the same memory if they fit.
func resized(keys []uint64, n int) []uint64 { return slices.Grow(keys[:0], n)[:n] }

// Free gives back the room of a ranking that is no longer needed.
func (r *Ranking) Free() {
	spill.Free(r.space, r.keys)
	r.keys = nil
}

// At returns the record of the given rank, counted from 0. Equal scores keep the records' order.
func (r *Ranking) At(rank int) (record int, score float32, attack bool) {
	key := r.keys[rank]
	return recordOf(key), scoreOf(key), labelOf(key) == 1
}

// tiesWithNext reports whether the record after this rank has the same score.
func (r *Ranking) tiesWithNext(rank int) bool {
	return rank+1 < len(r.keys) && sameScore(r.keys[rank], r.keys[rank+1])
}

// BothClasses reports whether there are attacks and normal records.
func (r *Ranking) BothClasses() bool { return r.Attacks > 0 && r.Attacks < r.Records }

// normal is the number of normal records.
func (r *Ranking) normal() int { return r.Records - r.Attacks }

// Filter returns the ranking of the records that keep accepts.
func (r *Ranking) Filter(keep func(record int) bool) (*Ranking, error) {
	kept, err := r.emptyPart(r.Records)
	if err != nil {
		return nil, err
	}
	for _, key := range r.keys {
		if keep(recordOf(key)) {
			kept.add(key)
		}
	}
	return kept, nil
}

// partition splits the ranking into parts; partOf[record] says which.
func (r *Ranking) partition(partOf []uint8, count int) ([]*Ranking, error) {
	sizes := make([]int, count)
	for _, k := range partOf {
		sizes[k]++
	}
	var parts []*Ranking
	for _, size := range sizes {
		part, err := r.emptyPart(size)
		if err != nil {
			freeAll(parts)
			return nil, err
		}
		parts = append(parts, part)
	}
	for _, key := range r.keys {
		parts[partOf[recordOf(key)]].add(key)
	}
	return parts, nil
}

// emptyPart returns a ranking with room for some of r's records.
func (r *Ranking) emptyPart(room int) (*Ranking, error) {
	keys, err := spill.Make[uint64](r.space, room)
	if err != nil {
		return nil, err
	}
	return &Ranking{keys: keys[:0], weights: r.weights, space: r.space}, nil
}

// add puts a record below all others.
func (r *Ranking) add(key uint64) {
	r.keys = append(r.keys, key)
	r.Records++
	r.Attacks += labelOf(key)
}

func freeAll(rankings []*Ranking) {
	for _, r := range rankings {
		r.Free()
	}
}
