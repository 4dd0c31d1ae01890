package store

import (
	"cmp"

	"example.com/rarebit/internal/cell"
	"example.com/rarebit/internal/source"
	"example.com/rarebit/internal/spill"
)

// shelves keep apart on the disk what is read apart.
type shelves struct{ records, pools, lines spill.Shelf }

// move puts all that a batch has for each record on the disk.
func (s *shelves) move(space *spill.Space, b *source.Batch) error {
	sparse := &b.Sparse
	return cmp.Or(
		s.moveCells(space, &b.Batch),
		spill.Move(space, &s.records, &sparse.Offsets),
		spill.Move(space, &s.records, &sparse.Index),
		spill.Move(space, &s.records, &sparse.Value),
		spill.Move(space, &s.records, &sparse.Precise),
		spill.Move(space, &s.lines, &b.Lines),
	)
}

// moveCells puts a batch's cells and pools on the disk. The pools that it had are left as they are.
func (s *shelves) moveCells(space *spill.Space, b *cell.Batch) error {
	pools := make([]*cell.Pool, len(b.Pools))
	for c, pool := range b.Pools {
		if pool.Size() == 0 {
			continue
		}
		moved := *pool
		pools[c] = &moved
		err := cmp.Or(
			spill.Move(space, &s.pools, &moved.Words),
			spill.Move(space, &s.pools, &moved.Bytes),
			spill.Move(space, &s.pools, &moved.Ends),
		)
		if err != nil {
			return err
		}
	}
	b.Pools = pools
	return spill.Move(space, &s.records, &b.Cells)
}

// Fetch starts to read the records [from, to), if the table is on the disk.
func (t *Table) Fetch(from, to int) {
	for t.Space.Spilled() && from < to {
		b, first := t.Record(int32(from))
		end := min(b.Rows, first+to-from)
		spill.Fetch(b.Cells[first*len(t.Fields) : end*len(t.Fields)])
		if s := &b.Sparse; s.Offsets != nil {
			spill.Fetch(s.Index[s.Offsets[first]:s.Offsets[end]])
			spill.Fetch(s.Value[s.Offsets[first]:s.Offsets[end]])
		}
		from += end - first
	}
}

// TrimEvery is how many records a loop may read before it calls Space.Trim.
const TrimEvery = 1024

// fetchedRows are asked for at a time, where they lie scattered.
const fetchedRows = 1024

func (t *Table) fetchScattered(rows []int32) {
	for _, i := range rows {
		t.Fetch(int(i), int(i)+1)
	}
}
