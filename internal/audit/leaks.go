// Package audit looks for the reasons why a detector may seem better than it is, and for drift.
package audit

import (
	"cmp"
	"slices"

	"example.com/rarebit/internal/kernel"
	"example.com/rarebit/internal/metric"
	"example.com/rarebit/internal/parallel"
	"example.com/rarebit/internal/spill"
	"example.com/rarebit/internal/table"
)

// Giveaway is a column that nearly tells the label alone.
type Giveaway struct {
	Column string  `json:"column"`
	AP     float64 `json:"ap"`
}

// Giveaways judges each column by itself, on a sample of the rows. Its values are put in bins; the attack
// rate of each bin is learnt on half the sample, and scores the other half.
func Giveaways(t *table.Table, rows []int32, isAttack func(int32) bool, columns []int, threads int) []Giveaway {
	const perClass, fewestAttacks, nearly = 2000, 10, 0.95
	classes, totals := table.SpreadClasses(rows, isAttack, perClass)
	found := []Giveaway{}
	if min(len(classes[0]), len(classes[1])) < fewestAttacks {
		return found
	}
	var sample []int32
	var attack []bool
	var weights []float32
	for class, all := range classes {
		picked := t.SampleRows(all)
		sample, attack = append(sample, picked...), append(attack, slices.Repeat([]bool{class == 1}, len(picked))...)
		weights = append(weights, slices.Repeat([]float32{float32(totals[class]) / float32(len(picked))}, len(picked))...)
	}
	cells, figures := t.Gather(sample), make([]float64, len(columns))
	rankings := make([]metric.Ranking, parallel.Threads(threads))
	parallel.Each(threads, len(columns), func(worker, k int) {
		rankings[worker].Reset(heldOutRates(cells[columns[k]], attack), attack, weights)
		if figures[k] = rankings[worker].AP(); rankings[worker].ROCAUC() < nearly { // AP alone is high wherever attacks are common
			figures[k] = 0
		}
	})
	for k, ap := range figures {
		if ap >= nearly {
			found = append(found, Giveaway{t.Columns[columns[k]].Name, ap})
		}
	}
	slices.SortStableFunc(found, func(a, b Giveaway) int { return cmp.Compare(b.AP, a.AP) })
	return found
}

// heldOutRates gives each record the attack rate of its bin among the records of the other parity.
func heldOutRates(cells []table.Cell, attack []bool) []float32 {
	const steps = 32
	var numbers [2][]float32
	for i, cell := range cells {
		if cell.IsNumber() && attack[i] {
			numbers[1] = append(numbers[1], cell.Float())
		} else if cell.IsNumber() {
			numbers[0] = append(numbers[0], cell.Float())
		}
	}
	var edges []float32
	for _, values := range numbers {
		kernel.SortFloats(values)
		for k := 0; k <= steps && len(values) > 0; k++ {
			edges = append(edges, values[k*(len(values)-1)/steps])
		}
	}
	slices.Sort(edges)
	edges = slices.Compact(edges)

	type tally struct{ attacks, records [2]float32 }
	tallies, bins, others := make([]tally, 2*len(edges)+1), make([]int, len(cells)), map[table.Cell]int{}
	for i, cell := range cells {
		if cell.IsNumber() { // a value on an edge has a bin of its own
			k, exact := slices.BinarySearch(edges, cell.Float())
			if bins[i] = 2 * k; exact {
				bins[i]++
			}
		} else if bins[i] = others[cell]; bins[i] == 0 {
			bins[i], others[cell], tallies = len(tallies), len(tallies), append(tallies, tally{})
		}
		if tallies[bins[i]].records[i%2]++; attack[i] {
			tallies[bins[i]].attacks[i%2]++
		}
	}
	rates := make([]float32, len(cells))
	for i, bin := range bins {
		rates[i] = (tallies[bin].attacks[1-i%2] + 0.05) / (tallies[bin].records[1-i%2] + 0.1)
	}
	return rates
}

// Duplicates are the records that are equal in every feature.
type Duplicates struct {
	group []int32
	space *spill.Space
}

// FindDuplicates compares the records of t in the given columns.
func FindDuplicates(t *table.Table, columns []int, threads int) Duplicates {
	hashes := t.Hashes(columns, threads)
	defer spill.Free(t.Space, hashes)
	return Duplicates{table.Twins(t.Space, hashes), t.Space}
}

// Conflicts counts the rows that have a duplicate, among them, with the other label.
func (d Duplicates) Conflicts(isAttack func(int32) bool, parts ...[]int32) (count int) {
	labels := spill.MustMake[uint8](d.space, len(d.group))
	defer spill.Free(d.space, labels)
	for _, rows := range parts {
		for _, i := range rows {
			if isAttack(i) {
				labels[d.group[i]] |= 1
			} else {
				labels[d.group[i]] |= 2
			}
		}
	}
	for _, rows := range parts {
		for _, i := range rows {
			count += int(labels[d.group[i]] / 3)
		}
	}
	return count
}

// Overlap is the judged records that training also had.
type Overlap struct {
	Records   int           `json:"records"`
	Attacks   int           `json:"attacks"`
	APWithout metric.Figure `json:"ap_without"`
}

// Overlap removes from the ranking of the judged rows those with a duplicate among the trained ones.
func (d Duplicates) Overlap(ranking *metric.Ranking, judged []int32, trained ...[]int32) *Overlap {
	known, repeated := spill.MustMake[bool](d.space, len(d.group)), spill.MustMake[bool](d.space, len(judged))
	defer spill.Free(d.space, known)
	defer spill.Free(d.space, repeated)
	for _, rows := range trained {
		for _, i := range rows {
			known[d.group[i]] = true
		}
	}
	for k, i := range judged {
		repeated[k] = known[d.group[i]]
	}
	fresh := spill.Must(ranking.Filter(func(k int) bool { return !repeated[k] }))
	defer fresh.Free()
	return &Overlap{ranking.Records - fresh.Records, ranking.Attacks - fresh.Attacks, metric.Figure(fresh.AP())}
}
