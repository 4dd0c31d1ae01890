package kernel

// A matrix in pairs holds two bfloat16 values in each cell, so a product has half as many terms. Which two
// share a cell does not matter as long as both factors agree. Here they lie in the same lane of two lines,
// so pairing moves nothing between lanes.

// PairsPay reports whether this CPU multiplies bfloat16 about twice as fast as float32.
func (s *Set) PairsPay() bool { return s.pairsPay }

// Paired is how many cells n values take along the paired direction.
func Paired(n int) int { return n/(2*Lanes)*Lanes + min(n%(2*Lanes), Lanes) }

var zeroLines [256 * Lanes]float32

// join pairs low with high, and with zeros where high has ended.
func (s *Set) join(dst, low, high []float32) {
	for done := 0; done < len(low); {
		partner := high[min(done, len(high)):]
		if len(partner) == 0 {
			partner = zeroLines[:]
		}
		n := min(len(low)-done, len(partner))
		s.pair(dst[done:][:n], low[done:], partner, whole(partner[:n]))
		done += n
	}
}

// PairRows joins each run of Lanes rows of src with the next, for the right factor of a product.
// dst has Paired(src.Rows) rows.
func (s *Set) PairRows(dst, src Panels) {
	const run = Lanes * Lanes
	for k := range src.Count() {
		from, to := src.Strip(k), dst.Strip(k)
		for at := 0; at < len(from); at += 2 * run {
			middle := min(at+run, len(from))
			s.join(to[at/2:], from[at:middle], from[middle:min(middle+run, len(from))])
		}
	}
}

// pairColumns joins each strip of a with the next, to match PairRows.
func (s *Set) pairColumns(scratch *Panels, a Panels) Panels {
	pairs := reshape(scratch, a.Rows, Paired(a.Cols))
	for k := range pairs.Count() {
		var next []float32
		if 2*k+1 < a.Count() {
			next = a.Strip(2*k + 1)
		}
		s.join(pairs.Strip(k), a.Strip(2*k), next)
	}
	return pairs
}

// pairHalves joins the upper half of the rows with the lower.
func (s *Set) pairHalves(scratch *Panels, a Panels) Panels {
	pairs := reshape(scratch, (a.Rows+1)/2, a.Cols)
	for k := range a.Count() {
		strip := a.Strip(k)
		middle := pairs.Rows * Lanes
		s.join(pairs.Strip(k), strip[:middle], strip[middle:])
	}
	return pairs
}
