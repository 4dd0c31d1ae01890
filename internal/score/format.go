package score

import (
	"fmt"
	"slices"
	"strconv"

	"example.com/rarebit/internal/engine"
	"example.com/rarebit/internal/model"
	"example.com/rarebit/internal/safetext"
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
	reasons []engine.Reason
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
	return strconv.AppendBool(append(text, `,"alert":`...), m.Alerts(score))
}

// Header names the cells that AppendCSV appends.
const Header = "score,probability,alert"

// AppendCSV appends the cells of one result.
func AppendCSV(text []byte, m *model.Model, score float32) []byte {
	text = appendFloat(append(appendFloat(text, score), ','), m.Probability(score))
	if m.Alerts(score) {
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
		text = append(text, ',')
		if k < len(l.kept) {
			text = safetext.AppendCell(text, l.kept[k])
		}
	}
	for k := 0; k < reasonsShown && f.Explain; k++ {
		text = append(text, ',')
		if k < len(l.reasons) {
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
		text = appendMember(append(text, ','), name, l.kept[k])
	}
	if l.reasons != nil {
		text = appendJSON(append(text, `,"reasons":`...), l.reasons)
	}
	return append(text, "}\n"...)
}

// appendMember appends a log's column to a JSON object, under a name that is none of the verdict's own.
func appendMember(text []byte, column, value string) []byte {
	if slices.Contains([]string{"score", "probability", "alert", "reasons", "alerts", "records"}, column) {
		column = "log." + column
	}
	text = append(safetext.AppendString(text, column), ':')
	return safetext.AppendString(text, value)
}

func (f *format) open(text []byte) []byte {
	if f.JSON {
		return append(text, '{')
	}
	return text
}

// line gathers a record's output. Its kept cells are valid until the worker's next call.
func (f *format) line(w *worker, s *engine.Scored, row int, explain bool) line {
	l := line{score: s.Scores[row], kept: w.Texts(row, len(f.Keep))}
	if f.Explain && explain {
		reasons := s.Explain(row)
		l.reasons = slices.DeleteFunc(reasons[:min(len(reasons), reasonsShown)], func(r engine.Reason) bool { return r.Contribution <= 0 })
	}
	return l
}
