package table

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// FormatTime spells a time as RFC 3339, in UTC.
func FormatTime(at int64) string { return time.Unix(0, at).UTC().Format(time.RFC3339Nano) }

// ParseConditions reads texts of the form COLUMN=VALUE[,VALUE...] or COLUMN!=VALUE[,VALUE...].
func ParseConditions(texts []string) ([]Condition, error) {
	var conditions []Condition
	for _, text := range texts {
		column, values, found := strings.Cut(text, "=")
		column, not := strings.CutSuffix(column, "!")
		if !found || column == "" {
			return nil, fmt.Errorf("%q is not a condition; write COLUMN=VALUE or COLUMN!=VALUE", text)
		}
		conditions = append(conditions, Condition{column, strings.Split(values, ","), not})
	}
	return conditions, nil
}

func (c Condition) String() string {
	return c.Column + map[bool]string{false: "=", true: "!="}[c.Not] + strings.Join(c.Values, ",")
}

// Picks reports whether a cell meets the condition. Text is compared without regard to case.
func (c Condition) Picks(cell Cell, texts []string) bool {
	return c.Not != slices.ContainsFunc(c.Values, func(value string) bool {
		if x, ok := ParseValue(strings.TrimSpace(value)); ok {
			return cell == Number(x)
		}
		return cell.Code() >= 0 && strings.EqualFold(texts[cell.Code()], strings.TrimSpace(value))
	})
}

// pick removes the records that do not meet every condition.
func (b *Block) pick(conditions []Condition) error {
	if len(conditions) == 0 || b.Rows == 0 {
		return nil
	}
	keep := slices.Repeat([]bool{true}, b.Rows)
	for _, condition := range conditions {
		c, verdicts := b.Find(condition.Column), map[Cell]bool{}
		if c < 0 && !b.Source.Keyed {
			return fmt.Errorf("there is no column %q to pick records by (%s)", condition.Column, condition)
		}
		for i := range keep {
			cell, texts := Missing, []string(nil)
			if c >= 0 {
				cell, texts = b.Row(i)[c], b.Texts[c]
			}
			if _, known := verdicts[cell]; !known {
				verdicts[cell] = condition.Picks(cell, texts)
			}
			keep[i] = keep[i] && verdicts[cell]
		}
	}
	b.retain(keep)
	return nil
}

// retainRows keeps the chosen rows of a list with width values in each. The list may end early.
func retainRows[T any](list []T, width int, keep []bool) []T {
	kept := list[:0]
	for i := 0; i*width < len(list); i++ {
		if keep[i] {
			kept = append(kept, list[i*width:(i+1)*width]...)
		}
	}
	return kept
}

func (b *Block) retain(keep []bool) {
	before := make([]int, b.Rows+1)
	for i, kept := range keep {
		if before[i+1] = before[i]; kept {
			before[i+1]++
		}
	}
	for k := range b.Bad {
		b.Bad[k].Before = before[b.Bad[k].Before]
	}
	if s := &b.Sparse; s.Offsets != nil {
		entries, offsets := make([]bool, len(s.Index)), []int32{0}
		for i, kept := range keep {
			for e := s.Offsets[i]; e < s.Offsets[i+1]; e++ {
				entries[e] = kept
			}
			if kept {
				offsets = append(offsets, offsets[len(offsets)-1]+s.Offsets[i+1]-s.Offsets[i])
			}
		}
		*s = SparseRows{offsets, retainRows(s.Index, 1, entries), retainRows(s.Value, 1, entries), retainRows(s.Wide, 1, entries)}
	}
	b.Cells, b.Wide, b.Lines = retainRows(b.Cells, len(b.Fields), keep), retainRows(b.Wide, len(b.Fields), keep), retainRows(b.Lines, 1, keep)
	for c := range b.Kept {
		b.Kept[c] = retainRows(b.Kept[c], 1, keep)
	}
	for _, s := range b.stamps {
		if s != nil {
			s.at, s.swapped = retainRows(s.at, 1, keep), retainRows(s.swapped, 1, keep)
		}
	}
	b.Repairs[NotPicked], b.Rows = b.Rows-before[b.Rows], before[b.Rows]
}
