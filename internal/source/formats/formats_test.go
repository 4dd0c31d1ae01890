package formats_test

import (
	"strings"
	"testing"
	"testing/iotest"

	"example.com/rarebit/internal/source"
	"example.com/rarebit/internal/source/sourcetest"
	. "example.com/rarebit/internal/testkit"
)

func TestTheFormatComesFromTheContent(t *testing.T) {
	for format, text := range map[string]string{
		"CSV":        "label,b\n7,2\n",
		"TSV":        "label\tb\n7\t2\n",
		"Zeek TSV":   "# a note\n#fields\tlabel\n7\n",
		"ARFF":       "% a note\n@relation r\n@attribute label real\n@data\n7\n",
		"LIBSVM":     "# a note\n7 1:2\n",
		"JSON Lines": " {\"label\":7}\n",
		"JSON":       "[\n{\"label\":7}\n]\n",
		"NumPy":      sourcetest.NPY(t, "{'descr': [('label', '|u1')], 'shape': (1,)}", []byte{7}),
	} {
		slowPipe := source.Input{Name: "log.txt", Reader: iotest.OneByteReader(strings.NewReader(text))}
		for _, input := range []source.Input{sourcetest.Text(text), slowPipe} {
			log := Must(sourcetest.Read(t, source.Options{}, input))(t)
			Equal(t, "the format", log.Sources[0].Format, format)
			Equal(t, "the label in "+format, log.Column("label")[0].String(), "7")
		}
	}
}

func TestParquetAsksForItsPackage(t *testing.T) {
	_, err := sourcetest.Read(t, source.Options{}, sourcetest.Text("PAR1"))
	Fails(t, err, `import _ "example.com/rarebit/parquet"`)
}
