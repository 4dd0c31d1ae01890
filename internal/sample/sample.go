// Package sample picks evenly spaced records, without chance, so that a sample covers a log from end to end.
package sample

// Spread returns at most limit of the items, evenly spaced.
func Spread[T any](items []T, limit int) []T {
	if len(items) <= limit {
		return items
	}
	picked := make([]T, limit)
	for k := range picked {
		at, _ := stretch(k, len(items), limit)
		picked[k] = items[at]
	}
	return picked
}

// Rows is Spread for the rows from 0 to below n.
func Rows(n, limit int) []int32 {
	picked := make([]int32, min(n, limit))
	for k := range picked {
		at, _ := stretch(k, n, len(picked))
		picked[k] = int32(at)
	}
	return picked
}

// stretch cuts n items into count stretches, and returns the item that stands for the k-th, and its length.
// The offset within each stretch varies, so that no period in the log can hide from the sample.
func stretch(k, n, count int) (at, length int) {
	from, to := k*n/count, (k+1)*n/count
	return from + int(uint32(k)*0x9e3779b1>>8)%(to-from), to - from
}

// Picker is Spread for items that come one at a time.
type Picker struct {
	total, count int
	seen, picked int
	at, length   int // of the next pick
}

// NewPicker returns a Picker of at most limit out of total items.
func NewPicker(total, limit int) Picker {
	p := Picker{total: total, count: min(total, limit)}
	p.aim()
	return p
}

func (p *Picker) aim() {
	if p.picked < p.count {
		p.at, p.length = stretch(p.picked, p.total, p.count)
	}
}

// Next returns how many items the next one stands for, or 0 if it is not picked.
func (p *Picker) Next() (standsFor int) {
	if p.seen == p.at {
		standsFor = p.length
		p.picked++
		p.aim()
	}
	p.seen++
	return standsFor
}

// Count counts the rows that pass a test.
func Count(rows []int32, test func(int32) bool) (count int) {
	for _, i := range rows {
		if test(i) {
			count++
		}
	}
	return count
}

// Class is the sample of one class.
type Class struct {
	Rows  []int32
	Total int // in the class
}

// Weight is how many records each of the sample stands for.
func (c Class) Weight() float64 { return float64(c.Total) / float64(len(c.Rows)) }

// Classes is Spread for the normal records and for the attacks, without a list of each.
func Classes(rows []int32, isAttack func(int32) bool, limit int) (normal, attacks Class) {
	attacks.Total = Count(rows, isAttack)
	normal.Total = len(rows) - attacks.Total
	normalPicker := NewPicker(normal.Total, limit)
	attackPicker := NewPicker(attacks.Total, limit)
	for _, i := range rows {
		class, picker := &normal, &normalPicker
		if isAttack(i) {
			class, picker = &attacks, &attackPicker
		}
		if picker.Next() > 0 {
			class.Rows = append(class.Rows, i)
		}
	}
	return normal, attacks
}
