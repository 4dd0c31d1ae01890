package main

// sumSubsets writes, for each four rows of a strip times their scales, the sums of all 16 subsets.
func sumSubsets(w *writer) {
	table := w.arg("table")
	strip := w.arg("strip")
	scales := w.arg("scales")
	scale := w.vectors(4)
	low := w.vectors(4)
	high := w.vectors(4)
	sum := w.vec()
	w.zero(low[0])
	w.zero(high[0])
	w.repeat(w.arg("rows"), 4, func() {
		for i, v := range scale {
			w.loadScalar(v, scales, 4*i)
		}
		for offset := 0; offset < line; offset += w.vectorBytes() {
			for i, v := range []vec{low[1], low[2], high[1], high[2]} {
				w.zero(v)
				w.mulAddMemory(v, scale[i], strip, i*line+offset, sum)
			}
			w.apply(add, low[3], low[1], low[2])
			w.apply(add, high[3], high[1], high[2])
			for subset := range 16 {
				w.apply(add, sum, low[subset%4], high[subset/4])
				w.store(sum, table, subset*line+offset)
			}
		}
		w.addConst(table, 16*line)
		w.addConst(strip, 4*line)
		w.addConst(scales, 4*4)
	})
}

// pickSubsets adds to each row of a strip its scale times the 16 entries that the nibbles of its mask name.
func pickSubsets(w *writer) {
	c := w.arg("c")
	table := w.arg("table")
	masks := w.arg("masks")
	scales := w.arg("scales")
	mask := w.reg()
	at := w.reg()
	parts := w.vectors(4)
	t := w.tile(1, 1)
	scratch := w.vec() // four sums at once hide the latency of adding
	w.repeat(w.arg("rows"), 1, func() {
		w.loadInt(mask, masks)
		for _, part := range parts {
			w.zero(part)
		}
		for nibble := range 16 {
			w.addSubset(parts[nibble*w.perLine()%4:][:w.perLine()], table, mask, nibble, at, scratch)
		}
		for j := len(parts) - 1; j >= w.perLine(); j-- {
			w.apply(add, parts[j%w.perLine()], parts[j%w.perLine()], parts[j])
		}
		t.start(c)
		w.loadScalar(scratch, scales, 0)
		for j, sum := range t.sums {
			w.mulAddScalar(sum, parts[j], scratch)
		}
		t.finish(c)
		w.addConst(c, line)
		w.addConst(masks, 8)
		w.addConst(scales, 4)
	})
}
