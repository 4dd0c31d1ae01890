package store_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"example.com/rarebit/internal/cell"
	"example.com/rarebit/internal/sample"
	"example.com/rarebit/internal/source"
	"example.com/rarebit/internal/source/records"
	"example.com/rarebit/internal/source/sourcetest"
	"example.com/rarebit/internal/store"
	. "example.com/rarebit/internal/testkit"
)

// eachRandomTable runs a test on a table of many batches, in each home.
func eachRandomTable(t *testing.T, test func(*testing.T, *store.Table)) {
	t.Helper()
	input := records.Input(asRecords(randomTable(rand.New(rand.NewPCG(2, 2)), 1500)))
	eachHome(t, "a random table", func(t *testing.T, o store.Options) {
		o.Options = source.Options{Threads: 3, ChunkSize: 10_000}
		test(t, Must(load(t, o, input))(t))
	})
}

func allRows(table *store.Table) []int32 { return sample.Rows(table.Rows, table.Rows) }

func TestGatherGivesEqualValuesOneCell(t *testing.T) {
	eachRandomTable(t, func(t *testing.T, table *store.Table) {
		rows := sample.Rows(table.Rows, 1100)
		slices.Reverse(rows)
		for c, column := range table.Gather(rows) {
			cells := map[cell.Value]cell.Cell{}
			for k, i := range rows {
				Equal(t, "a value", column.Value(k), table.Value(i, c))
				cells[column.Value(k)] = column.Cells[k]
			}
			Equal(t, "distinct cells", len(column.Tally()), len(cells))
		}
	})
}

func TestWholeColumnsHaveEachRecordsValue(t *testing.T) {
	eachRandomTable(t, func(t *testing.T, table *store.Table) {
		for c := range table.Fields {
			mapped := Must(store.MapColumn(table, c, cell.Value.Hash))(t)
			copied, values := Must(table.CopyColumn(c))(t), make([]cell.Value, table.Rows)
			copied.Each(func(_ int, part cell.Column, first int) {
				for k := range part.Cells {
					values[first+k] = part.Value(k)
				}
			})
			copied.Free()
			for i, v := range values {
				Equal(t, "a copied value", v, table.Value(int32(i), c))
				Equal(t, "a mapped value", mapped[i], v.Hash())
			}
			gap := slices.Index(values, cell.Value{})
			Equal(t, "a gap", table.HasGap(c, table.Rows), gap >= 0)
			Equal(t, "a gap before the first", table.HasGap(c, gap), false)
		}
	})
}

func TestCodesFollowTheFirstUse(t *testing.T) {
	eachHome(t, "codes", func(t *testing.T, o store.Options) {
		o.ChunkSize = 12
		table := Must(loadTexts(t, o, "n,label\n0,dos\n1,7\n2,scan\n3,scan\n4,\n5,007\n6,dos\n7,7.0\n"))(t)
		coded := Must(table.Code(1, 5, func(i int32) bool { return i != 2 }))(t)
		var values []string
		for _, v := range coded.Values {
			values = append(values, sourcetest.Spell(v))
		}
		Equal(t, "the values", strings.Join(values, " "), "'dos' 7 'scan' _ #007")
		Equal(t, "counts and codes", fmt.Sprint(coded.Counts, coded.Codes), "[2 2 1 1 1] [0 1 65535 2 3 4 0 1]")
		Equal(t, "past the limit, the result", Must(table.Code(1, 4, nil))(t), nil)
	})
}
