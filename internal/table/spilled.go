package table

import (
	"math/rand/v2"
	"slices"

	"example.com/rarebit/internal/kernel"
	"example.com/rarebit/internal/parallel"
	"example.com/rarebit/internal/spill"
)

// fits tells whether a job on a table of this size stays within the limit in memory.
func fits(limit, bytes, rows, threads int) bool {
	// For each record: labels, times, periods, scores, rankings and a solver's lists, with the garbage that they
	// leave, and the order of the epoch in each trial under way.
	const perRecord, perTrial, program = 144, 8, 96 << 20
	return bytes+bytes/8+(perRecord+perTrial*parallel.Threads(threads))*rows <= limit-min(program, limit/8*7)
}

// size is about the bytes that a block holds.
func (b *Block) size() int {
	size := 4*(len(b.Cells)+len(b.Lines)+len(b.Extra)) + 8*(len(b.Wide)+len(b.Sparse.Index)+len(b.Sparse.Wide))
	for _, s := range b.stamps {
		if s != nil {
			size += 8 * (len(s.at) + len(s.swapped))
		}
	}
	return size
}

// shelves keep apart what is read apart.
type shelves struct{ records, times, lines spill.Shelf }

// shelveCells moves a block's cells to the disk.
func (t *Table) shelveCells(b *Block) {
	b.Cells, b.Wide = spill.Keep(t.Space, &t.shelves.records, b.Cells), spill.Keep(t.Space, &t.shelves.records, b.Wide)
}

// shelve moves all that a block has for each record to the disk.
func (t *Table) shelve(b *Block) {
	t.shelveCells(b)
	space, records, times := t.Space, &t.shelves.records, &t.shelves.times
	s := &b.Sparse
	*s = SparseRows{spill.Keep(space, records, s.Offsets), spill.Keep(space, records, s.Index), spill.Keep(space, records, s.Value), spill.Keep(space, records, s.Wide)}
	b.Lines, b.Extra = spill.Keep(space, &t.shelves.lines, b.Lines), spill.Keep(space, times, b.Extra)
	for _, s := range b.stamps {
		if s != nil {
			s.at, s.swapped = spill.Keep(space, times, s.at), spill.Keep(space, times, s.swapped)
		}
	}
}

// RecordBytes is the mean size of a record.
func (t *Table) RecordBytes() int { return t.bytes/t.Rows + 1 }

// Fetch starts to read the records [from, to) of a spilled table.
func (t *Table) Fetch(from, to int) {
	for t.Space.Spilled() && from < to {
		b, first := t.locate(from)
		end := min(b.Rows, first+to-from)
		spill.Fetch(b.Cells[first*len(t.Columns) : end*len(t.Columns)])
		if s := &b.Sparse; s.Offsets != nil {
			spill.Fetch(s.Index[s.Offsets[first]:s.Offsets[end]])
			spill.Fetch(s.Value[s.Offsets[first]:s.Offsets[end]])
		}
		from += end - first
	}
}

// fetchedRows are asked for at a time, where they lie scattered.
const fetchedRows = 1024

func (t *Table) fetchScattered(rows []int32) {
	for _, i := range rows {
		t.Fetch(int(i), int(i)+1)
	}
}

// copyRecords sets b to the cells and indexed features of the rows.
func (t *Table) copyRecords(b *Block, rows []int32) {
	b.Fields, b.Texts = t.Layout()
	s := &b.Sparse
	b.Rows, b.Cells = len(rows), slices.Grow(b.Cells[:0], len(rows)*len(t.Columns))
	*s = SparseRows{Offsets: s.Offsets[:0], Index: s.Index[:0], Value: s.Value[:0]}
	for k, i := range rows {
		r := t.Record(int(i))
		if b.Cells = append(b.Cells, r.Cells...); t.SparseWidth > 0 {
			s.Index, s.Value = append(s.Index, r.Index...), append(s.Value, r.Value...)
			s.Offsets = append(append(s.Offsets, 0)[:k+1], int32(len(s.Index)))
		}
		if k%16 == 0 {
			t.Space.Trim()
		}
	}
}

// ofBlocks returns a table with t's columns that can only be read record by record.
func (t *Table) ofBlocks(space *spill.Space, blocks []*Block) *Table {
	other := &Table{Columns: t.Columns, SparseWidth: t.SparseWidth, Space: space, blocks: blocks}
	for _, b := range blocks {
		other.starts, other.Rows = append(other.starts, other.Rows), other.Rows+b.Rows
	}
	other.index()
	return other
}

// Select copies some rows into memory.
func (t *Table) Select(rows []int32) *Table {
	var blocks []*Block
	for part := range slices.Chunk(rows, fetchedRows) {
		t.fetchScattered(part)
		blocks = append(blocks, new(Block))
		t.copyRecords(blocks[len(blocks)-1], part)
	}
	return t.ofBlocks(nil, blocks)
}

// Shuffled copies ascending rows of a spilled table, in one pass, so that short runs of the copy are fair samples:
// first the rows that are not marked and then those that are, each shuffled within stretches of 16 MiB.
// origin gives each record's row in t.
func (t *Table) Shuffled(rows []int32, marked func(int32) bool, threads int) (shuffled *Table, origin []int32) {
	const stretchBytes, blockBytes = 16 << 20, 1 << 20
	stretch, blockRows := stretchBytes/t.RecordBytes()+1, blockBytes/t.RecordBytes()+1
	next, random := [2]int{0, len(rows) - CountWhere(rows, marked)}, rand.New(rand.NewPCG(1, 0x5b1))
	origin = spill.MustMake[int32](t.Space, len(rows))
	var blocks [2][]*Block
	var copies [2]Table
	buffers := make([]Block, parallel.Threads(threads))
	for from := 0; from < len(rows); from += stretch {
		began := next
		for _, i := range rows[from:min(from+stretch, len(rows))] {
			group := kernel.Bit(marked(i))
			origin[next[group]], next[group] = i, next[group]+1
		}
		for group := range blocks {
			part := origin[began[group]:next[group]]
			random.Shuffle(len(part), func(a, b int) { part[a], part[b] = part[b], part[a] })
			made := make([]*Block, (len(part)+blockRows-1)/blockRows)
			copies[group].Space = t.Space
			spill.Each(threads, len(made), func(worker, k int) {
				t.copyRecords(&buffers[worker], part[k*blockRows:min((k+1)*blockRows, len(part))])
				made[k] = new(buffers[worker])
				copies[group].shelve(made[k])
			})
			blocks[group] = append(blocks[group], made...)
		}
	}
	return t.ofBlocks(t.Space, slices.Concat(blocks[:]...)), origin
}
