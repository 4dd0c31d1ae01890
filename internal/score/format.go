package score

import (
	"fmt"
	"slices"
	"strconv"

	"example.com/rarebit/internal/model"
	"example.com/rarebit/internal/safetext"
	"example.com/rarebit/internal/table"
)

const reasonsShown = 3

// format writes lines.
type format struct {
	*Options
	model *model.Model
}

// line is one record's output.
type line struct {
	score   float32
	isBad   bool
	kept    []string
	reasons []model.Reason
}

func (f *format) header() []byte {
	if f.JSON {
		return nil
	}
	var text []byte
	if f.GroupBy != "" {
		text = append(safetext.AppendCell(text, f.GroupBy), ",alerts,records,"...)
	}
	text = append(text, Header...)
	for _, name := range f.Keep {
		text = safetext.AppendCell(append(text, ','), name)
	}
	for k := 1; k <= reasonsShown && f.Explain; k++ {
		text = fmt.Appendf(text, ",reason_%d", k)
	}
	return append(text, '\n')
}

func appendFloat(text []byte, x float32) []byte {
	return strconv.AppendFloat(text, float64(x), 'g', -1, 32)
}

func appendJSON(text []byte, value any) []byte {
	encoded, _ := safetext.JSON(value) // strings and finite numbers cannot fail
	return append(text, encoded...)
}

// AppendResult appends the members "score", "probability" and "alert" of a JSON object.
func AppendResult(text []byte, m *model.Model, score float32) []byte {
	text = appendFloat(append(text, `"score":`...), score)
	text = appendFloat(append(text, `,"probability":`...), m.Probability(score))
	return strconv.AppendBool(append(text, `,"alert":`...), score >= m.Threshold)
}

// Header names the cells that AppendCSV appends.
const Header = "score,probability,alert"

// AppendCSV appends the cells of one result.
func AppendCSV(text []byte, m *model.Model, score float32) []byte {
	text = appendFloat(append(appendFloat(text, score), ','), m.Probability(score))
	if score >= m.Threshold {
		return append(text, ",1"...)
	}
	return append(text, ",0"...)
}

// appendLine finishes a line. In JSON, the caller has opened the object.
func (f *format) appendLine(text []byte, l *line) []byte {
	if f.JSON {
		return f.appendObject(text, l)
	}
	if l.isBad {
		text = append(text, ",,"...)
	} else {
		text = AppendCSV(text, f.model, l.score)
	}
	for k := range f.Keep {
		if text = append(text, ','); k < len(l.kept) {
			text = safetext.AppendCell(text, l.kept[k])
		}
	}
	for k := 0; k < reasonsShown && f.Explain; k++ {
		if text = append(text, ','); k < len(l.reasons) {
			r := l.reasons[k]
			text = safetext.AppendCell(text, fmt.Sprintf("%s=%s (%+.2f)", r.Column, r.Value, r.Contribution))
		}
	}
	return append(text, '\n')
}

func (f *format) appendObject(text []byte, l *line) []byte {
	if l.isBad {
		return append(text, "\"score\":null,\"probability\":null,\"alert\":null}\n"...)
	}
	text = AppendResult(text, f.model, l.score)
	for k, name := range f.Keep {
		text = appendJSON(append(appendJSON(append(text, ','), memberName(name)), ':'), l.kept[k])
	}
	if l.reasons != nil {
		text = appendJSON(append(text, `,"reasons":`...), l.reasons)
	}
	return append(text, "}\n"...)
}

// memberName keeps a log's column from standing in for one of the verdict's own members.
func memberName(column string) string {
	if slices.Contains([]string{"score", "probability", "alert", "reasons", "alerts", "records"}, column) {
		return "log." + column
	}
	return column
}

func (f *format) open(text []byte) []byte {
	if f.JSON {
		return append(text, '{')
	}
	return text
}

// worker turns one block at a time into lines.
type worker struct {
	text      []byte
	columns   []int // of Keep and then GroupBy; −1 if the block lacks one
	kept      []string
	explainer *model.Explainer
}

func (w *worker) prepare(f *format, s *Scored, writes bool) error {
	w.text, w.columns = w.text[:0], w.columns[:0]
	for _, name := range append(slices.Clip(f.Keep), f.GroupBy) {
		if w.columns = append(w.columns, s.Find(name)); name != "" && s.Find(name) < 0 && !s.Source.Keyed {
			return fmt.Errorf("there is no column %q to keep or group by; `rarebit inspect` lists the columns", name)
		}
	}
	if writes {
		s.Walk(func(row int, fault *table.Error) {
			if fault != nil && !f.Alerts {
				w.text = f.appendLine(f.open(w.text), &line{isBad: true})
			} else if fault == nil && (!f.Alerts || s.Scores[row] >= f.model.Threshold) {
				l := w.line(f, s, row, s.Scores[row] >= f.model.Threshold)
				w.text = f.appendLine(f.open(w.text), &l)
			}
		})
	}
	return nil
}

func (w *worker) cell(s *Scored, k, row int) string {
	if w.columns[k] < 0 {
		return ""
	}
	return s.Kept[w.columns[k]][row]
}

// line gathers a record's output. Its kept cells are valid until the next call.
func (w *worker) line(f *format, s *Scored, row int, explain bool) line {
	w.kept = w.kept[:0]
	for k := range f.Keep {
		w.kept = append(w.kept, w.cell(s, k, row))
	}
	l := line{score: s.Scores[row], kept: w.kept}
	if f.Explain && explain {
		if w.explainer == nil {
			w.explainer = f.model.NewExplainer()
		}
		l.reasons = w.explainer.Explain(s.Binding, s.Records[row], model.ExplainPairs)
		l.reasons = slices.DeleteFunc(l.reasons[:min(len(l.reasons), reasonsShown)], func(r model.Reason) bool { return r.Contribution <= 0 })
	}
	return l
}
