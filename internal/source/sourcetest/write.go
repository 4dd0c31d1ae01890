package sourcetest

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"io"
	"testing"

	"example.com/rarebit/internal/testkit"
)

// NPY returns a NumPy file of version 1, with little-endian values of a fixed size.
func NPY(t testing.TB, header string, values any) string {
	t.Helper()
	file := binary.LittleEndian.AppendUint16([]byte("\x93NUMPY\x01\x00"), uint16(len(header)))
	file = append(file, header...)
	return string(testkit.Must(binary.Append(file, binary.LittleEndian, values))(t))
}

// Gzip compresses a text.
func Gzip(t testing.TB, text string) string {
	t.Helper()
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	testkit.Must(io.WriteString(w, text))(t)
	testkit.Check(t, w.Close())
	return out.String()
}
