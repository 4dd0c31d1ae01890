package split

import (
	"math"
	"math/rand/v2"

	"example.com/rarebit/internal/kernel"
	"example.com/rarebit/internal/spill"
)

// byClass counts normal records and attacks.
type byClass [2]int32

// dealer puts groups of records in periods.
type dealer struct {
	random *rand.Rand
	sizes  []byClass  // of each group
	period []uint8    // likewise
	room   [3]byClass // what each later period can still take
}

func (d *dealer) place(g int32, period int) (fits bool) {
	size, room := d.sizes[g], &d.room[period]
	if fits = size[0] <= room[0] && size[1] <= room[1]; fits {
		d.period[g], room[0], room[1] = uint8(period), room[0]-size[0], room[1]-size[1]
	}
	return fits
}

// shuffled offers the groups to the later periods in a random order.
func (d *dealer) shuffled(order []int32) {
	d.random.Shuffle(len(order), func(a, b int) { order[a], order[b] = order[b], order[a] })
	for k, g := range order {
		if !d.place(g, 1+k%2) {
			d.place(g, 2-k%2)
		}
	}
}

// inOrder suits a disk. A period takes a group with the chance that would just fill it (Knuth's selection sampling).
// Large groups go first, so that the small ones all over the log make up for them.
func (d *dealer) inOrder(order []int32, total byClass) {
	left := total
	for _, large := range []bool{true, false} {
		for _, g := range order {
			size := d.sizes[g]
			class := kernel.Bit(size[1] > size[0])
			if size[class] > total[class]/1000+1 != large {
				continue
			}
			if draw := d.random.Int32N(left[class]); draw < d.room[1][class] {
				d.place(g, 1)
			} else if draw-d.room[1][class] < d.room[2][class] {
				d.place(g, 2)
			}
			left[0], left[1] = left[0]-size[0], left[1]-size[1]
		}
	}
}

// AtRandom gives each later period its share of the attacks and of the normal records.
// Records with one group number, which is itself a record's, stay together.
func AtRandom(space *spill.Space, rows []int32, isAttack func(row int32) bool, group []int32, valid, test float64, seed uint64) Parts {
	d := &dealer{random: rand.New(rand.NewPCG(seed, 0x5917)), sizes: spill.MustMake[byClass](space, len(group)), period: spill.MustMake[uint8](space, len(group))}
	order := spill.MustMake[int32](space, len(rows))[:0]
	defer spill.Free(space, d.sizes)
	defer spill.Free(space, d.period)
	defer spill.Free(space, order)
	var total byClass
	for _, i := range rows {
		if d.sizes[group[i]] == (byClass{}) {
			order = append(order, group[i])
		}
		class := kernel.Bit(isAttack(i))
		d.sizes[group[i]][class]++
		total[class]++
	}
	for class, n := range total {
		d.room[1][class], d.room[2][class] = int32(math.Round(valid*float64(n))), int32(math.Round(test*float64(n)))
	}
	var parts [3][]int32
	for p, room := range [3]byClass{total, d.room[1], d.room[2]} {
		parts[p] = spill.MustMake[int32](space, int(room[0]+room[1]))[:0]
	}
	if space.Spilled() {
		d.inOrder(order, total)
	} else {
		d.shuffled(order)
	}
	for _, i := range rows {
		p := d.period[group[i]]
		parts[p] = append(parts[p], i)
	}
	return Parts{parts[0], parts[1], parts[2]}
}
