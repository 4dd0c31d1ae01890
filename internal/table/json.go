package table

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"

	"example.com/rarebit/internal/kernel"
)

// jsonLines is one JSON object a line, as Zeek and Suricata write them. Nested keys are joined by dots.
type jsonLines struct{ planner }

func (o *opener) newJSON(source *Source, l *lineBuffer) jsonLines {
	source.Format, source.Keyed = "JSON Lines", true
	first, _, complete := bytes.Cut(bytes.TrimLeft(l.text, " \t\r\n"), []byte{'\n'})
	if first = bytes.TrimSpace(first); first[0] == '[' || complete && len(first) == 1 {
		source.Format = "JSON"
		*l = lineBuffer{r: &jsonDocument{decoder: json.NewDecoder(io.MultiReader(bytes.NewReader(l.text), l.r)), inArray: first[0] == '['}, line: 1}
	}
	return jsonLines{o.planner}
}

// jsonDocument rewrites an array of objects, or indented objects, as one object a line.
type jsonDocument struct {
	decoder *json.Decoder
	inArray bool
	pending bytes.Buffer
}

func (d *jsonDocument) Read(p []byte) (int, error) {
	if d.pending.Len() > 0 {
		return d.pending.Read(p)
	}
	for d.inArray && (d.decoder.InputOffset() == 0 || !d.decoder.More()) {
		if _, err := d.decoder.Token(); err != nil { // a bracket
			return 0, err
		}
	}
	var record json.RawMessage
	if err := d.decoder.Decode(&record); err != nil {
		return 0, err
	}
	if err := json.Compact(&d.pending, record); err != nil {
		return 0, err
	}
	d.pending.WriteByte('\n')
	return d.pending.Read(p)
}

func (j jsonLines) cut(text []byte, _ bool) (int, chunkParser, error) { return len(text), j.parse, nil }

func (j jsonLines) parse(b *builder, text []byte) error {
	f, root := flattener{planner: j.planner, b: b, text: text, fields: map[string]int32{}}, new(jsonKey)
	b.before, b.ends, b.first, b.owners = b.before[:0], b.ends[:0], append(b.first[:0], 0), b.owners[:0]
	for number, line := range lines(text) {
		if len(line) == 0 {
			b.block.Repairs[EmptyLine]++
			continue
		}
		switch row, err := len(b.block.Lines), f.record(root, line); {
		case errors.Is(err, ErrLimit):
			return &Error{b.block.Source.Name, b.block.FirstLine + number, err}
		case err != nil:
			b.before, b.ends, b.owners = b.before[:b.first[row]], b.ends[:b.first[row]], b.owners[:b.first[row]]
			b.badLine(row, number, err)
		default:
			b.first, b.block.Lines = append(b.first, int32(len(b.ends))), append(b.block.Lines, int32(number))
		}
	}
	rows, width := len(b.block.Lines), len(b.block.Fields)
	if rows*width > freeCells+maxCellsPerByte*len(text) {
		return errSpread
	}
	cells, numbers := b.allocate(rows), b.decimals(text, b.before, b.ends, Point)
	for i := range cells {
		cells[i] = Missing
	}
	for row := range rows {
		for v := b.first[row]; v < b.first[row+1]; v++ {
			field, start, end := int(b.owners[v]), int(b.before[v])+1, int(b.ends[v])
			k, cell := b.sinks[field], Cell(numbers[v])
			if cell == kernel.NotDecimal || k.needsText(end-start) {
				cell = k.parseAt(row, text, start, end)
			}
			cells[row*width+field] = cell
		}
	}
	return nil
}
