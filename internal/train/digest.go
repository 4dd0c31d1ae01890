package train

import (
	"bufio"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"

	"example.com/rarebit/internal/spill"
)

// digestOf covers all that a fit depends on, so that a checkpoint serves only the job that made it.
func digestOf(p *Prepared) ([]byte, error) {
	l, o := p.Log, p.Options
	columns := p.Data.Columns()
	hashes, err := l.Table.Hashes(columns)
	if err != nil {
		return nil, err
	}
	defer spill.Free(l.Table.Space, hashes)
	digest := sha256.New()
	w := bufio.NewWriter(digest) // a hash takes every write
	for _, rows := range [][]int32{p.Parts.Train, p.Parts.Valid} {
		for _, i := range rows {
			record := append(binary.LittleEndian.AppendUint64(w.AvailableBuffer(), hashes[i]), byte(l.Labels.Classes[i]))
			if l.Weights != nil {
				record = binary.LittleEndian.AppendUint32(record, math.Float32bits(l.Weights.Of[i]))
			}
			_, _ = w.Write(record)
		}
	}
	for _, c := range columns {
		_, _ = fmt.Fprintf(w, "%q %s", p.Columns[c].Name, p.Columns[c].Type)
	}
	if o.From != nil {
		file, err := o.From.Marshal()
		if err != nil {
			return nil, err
		}
		_, _ = w.Write(file)
	}
	_, _ = fmt.Fprint(w, p.Tallies.Train, p.Tallies.Valid, o.Settings, o.Seed)
	_ = w.Flush()
	return digest.Sum(nil), nil
}
