package store_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"example.com/rarebit/internal/sample"
	"example.com/rarebit/internal/store"
	. "example.com/rarebit/internal/testkit"
)

// checkArranged requires that each record has the values of its origin.
func checkArranged(t *testing.T, table *store.Table, a store.Arranged, columns []int) {
	t.Helper()
	rows := a.Rows
	if rows == nil {
		rows = allRows(a.Table)
	}
	Equal(t, "the records", len(rows), len(a.Origin))
	for _, c := range columns {
		place := a.Table.Find(table.Fields[c].Name)
		for k, i := range rows {
			Equal(t, "a value", a.Table.Value(i, place), table.Value(a.Origin[k], c))
		}
	}
}

func TestRecordsForAnyOrderKeepTheirOrder(t *testing.T) {
	eachRandomTable(t, func(t *testing.T, table *store.Table) {
		rows, columns := sample.Rows(table.Rows, 1200), []int{table.Find("unique"), table.Find("signed"), table.Find("odd")}
		slices.Reverse(rows)
		a := table.ForAnyOrder(rows, columns)
		checkArranged(t, table, a, columns)
		Equal(t, "the order is kept", slices.Equal(a.Origin, rows), true)
		Equal(t, "they are on the disk", a.Table.Space.Spilled(), false)
		Equal(t, "the room is bounded", table.Room(8, 1) < math.MaxInt, table.Space.Spilled())
	})
}

func TestRecordsForEpochsAreShuffledByClassOnTheDisk(t *testing.T) {
	eachRandomTable(t, func(t *testing.T, table *store.Table) {
		rows, columns := sample.Rows(table.Rows, 1200), []int{table.Find("text"), table.Find("unsigned")}
		isAttack := func(i int32) bool { return i%5 == 0 }
		a := Must(table.ForEpochs(rows, columns, isAttack))(t)
		checkArranged(t, table, a, columns)
		Equal(t, "each is there once", slices.Equal(slices.Sorted(slices.Values(a.Origin)), rows), true)
		Equal(t, "they are on the disk", a.OnDisk, table.Space.Spilled())
		if a.OnDisk {
			normal := a.Origin[:len(rows)-sample.Count(rows, isAttack)]
			Equal(t, "attacks among the first", sample.Count(normal, isAttack), 0)
			Equal(t, "they are in order", slices.IsSorted(normal), false)
		}
	})
}

func TestACopierCopiesIndexedFeatures(t *testing.T) {
	eachHome(t, "LIBSVM", func(t *testing.T, o store.Options) {
		o.ChunkSize = 1
		copier := Must(loadTexts(t, o, "a 1:1 2:2\nb\nc 5:5\n"))(t).NewCopier([]int{0})
		copier.Copy([]int32{0})
		b := copier.Copy([]int32{2, 1, 0})
		Equal(t, "the copy", fmt.Sprint(b.Value(0, 0), b.Value(2, 0), b.Sparse), "c a {[0 1 1 3] [5 1 2] [5 1 2] []}")
	})
}
