package table

import (
	"bufio"
	"encoding/gob"
	"errors"
	"io"
	"slices"
)

// An extract is chosen records as they were parsed, on their way from one rarebit process to another of the same
// build. It is a run of extractBlocks, each a gob stream of its own, so extracts are joined by appending them.
type extractBlock struct {
	Begins *Source // in a source's first block
	Block
	Stamps map[int]extractStamps
}

type extractStamps struct {
	At, Swapped []int64
	Traits      trait
}

// Extract writes ascending rows, in the given columns and those that hold times, with an extra number for each
// row from each list. Options.Extracts reads them back.
func (t *Table) Extract(w io.Writer, rows []int32, columns []int, extra ...[]float32) error {
	const blockCells = 1 << 19
	traits, repairs, done := map[int]trait{}, t.Repairs, 0
	for _, b := range t.blocks {
		for c, s := range b.stamps {
			if s != nil {
				traits[c] |= s.traits
			}
		}
	}
	for _, file := range t.Files {
		var chosen []int
		for c := range t.Columns {
			if _, timed := traits[c]; file.Has[c] && (timed || columns == nil || slices.Contains(columns, c)) {
				chosen = append(chosen, c)
			}
		}
		end, _ := slices.BinarySearch(rows, int32(file.First+file.Rows))
		for begins := file.Source; done < end; begins, repairs = nil, (Repairs{}) {
			to := min(end, done+blockCells/(len(chosen)+1)+1)
			e := t.extractBlock(rows[done:to], chosen, columns == nil, traits)
			for e.Begins, e.Repairs = begins, repairs; done < to; done++ {
				for _, list := range extra {
					e.Extra = append(e.Extra, list[done])
				}
			}
			if err := gob.NewEncoder(w).Encode(e); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *Table) extractBlock(rows []int32, columns []int, indexed bool, traits map[int]trait) *extractBlock {
	var whole Block
	t.copyRecords(&whole, rows)
	e := &extractBlock{Block: Block{Rows: len(rows), Cells: make([]Cell, len(rows)*len(columns)), Texts: make([][]string, len(columns))}, Stamps: map[int]extractStamps{}}
	if indexed {
		e.Sparse = whole.Sparse
	}
	for f, c := range columns {
		e.Fields = append(e.Fields, t.Columns[c].Field)
		codes := map[Cell]Cell{}
		for k := range rows {
			cell := whole.Row(k)[c]
			if code := cell.Code(); code >= 0 {
				if _, known := codes[cell]; !known {
					codes[cell], e.Texts[f] = TextCell(len(e.Texts[f])), append(e.Texts[f], t.Columns[c].Texts[code])
				}
				cell = codes[cell]
			}
			e.Cells[k*len(columns)+f] = cell
		}
		if has, timed := traits[c]; timed {
			s := extractStamps{At: t.stampsOf(rows, c, false), Traits: has}
			if has&dayMonth != 0 {
				s.Swapped = t.stampsOf(rows, c, true)
			}
			e.Stamps[f] = s
		}
	}
	for _, i := range rows {
		b, row := t.locate(int(i))
		e.Lines = append(e.Lines, int32(b.FirstLine)+b.Lines[row])
	}
	return e
}

func (t *Table) stampsOf(rows []int32, c int, swapped bool) []int64 {
	times := noTimes(len(rows))
	for k, i := range rows {
		switch b, row := t.locate(int(i)); {
		case b.stamps[c] == nil:
		case swapped && row < len(b.stamps[c].swapped):
			times[k] = b.stamps[c].swapped[row]
		case row < len(b.stamps[c].at):
			times[k] = b.stamps[c].at[row]
		}
	}
	return times
}

func (o *opener) readExtract(r *bufio.Reader) error {
	var source *Source
	for {
		e := new(extractBlock)
		if err := gob.NewDecoder(r).Decode(e); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return damaged(err)
		}
		if e.Begins != nil {
			source, e.Begins.Path = e.Begins, o.path
		}
		e.Source, e.bytes, e.stamps = source, len(e.Cells), make([]*stamps, len(e.Fields))
		for f, s := range e.Stamps {
			e.stamps[f] = &stamps{s.At, s.Swapped, s.Traits}
		}
		if err := o.submit(source, func(b *builder) error { b.block = &e.Block; return nil }); err != nil {
			return err
		}
	}
}

// Extra copies the k-th number that an extract has for each record.
func (t *Table) Extra(k int) []float32 {
	return copyColumn(t, k, func(b *Block) []float32 { return b.Extra })
}
