package arff_test

import (
	"testing"

	"example.com/rarebit/internal/source"
	"example.com/rarebit/internal/source/arff"
	"example.com/rarebit/internal/source/sourcetest"
	. "example.com/rarebit/internal/testkit"
)

const header = "% it's a log\n@RELATION r\n@attribute bytes real\n@attribute 'the proto' {udp,tcp}\n@attribute n integer\n@data\n"

func TestLogs(t *testing.T) {
	const names = "bytes the proto n|"
	sourcetest.Run(t, map[string]sourcetest.Case{
		"dense and sparse": {Text: header + "1.5,'tcp',2\n% a,b\n{0 ?, 2 30}\n", Want: names + "1.5 'tcp' 2|_ 'udp' 30"},
		"all left out":     {Text: header + "{}\n", Want: names + "0 'udp' 0"},
		"quotes": {
			Text: header + `1, 'a,\'b\'\n{c' ,2` + "\n" + `{1 "d, 2 e"}` + "\n",
			Want: names + "1 'a,'b'\n{c' 2|0 'd, 2 e' 0",
		},
		"a nominal 1.10":      {Text: header + "1.10,1.10,1\n", Want: names + "1.1 #1.10 1"},
		"an indented comment": {Text: header + "1,tcp,2\n  % a,b,c\n{}\n", Want: names + "1 'tcp' 2|0 'udp' 0"},
		"a short line":        {Text: header + "1,tcp\n{2 5}\n", Want: names + "0 'udp' 5|bad 7"},
		"a date": {
			Text: "@attribute d date \"yyyy-MM-dd HH:mm\"\n@data\n'2017-07-13 14:05'\n",
			Want: "d|~2017-07-13T14:05:00Z",
		},
		"an index too far": {Text: header + "{3 1}\n", Fails: "log:7: index 3 is past the 3 attributes"},
		"relational":       {Text: "@relation r\n@attribute a bag", Fails: `log:2: attribute "a" has the unsupported type bag`},
		"no data":          {Text: "@relation r\n@attribute a real\n", Fails: "there is no @data line"},
		"no attributes":    {Text: "@relation r\n@data\n1\n", Fails: "log:2: expected @attribute"},
	})
}

// FuzzARFF requires the same records whatever the size of the chunks.
func FuzzARFF(f *testing.F) {
	MinimizeBriefly(f)
	f.Add("@attribute a {x,'y z'}\n@attribute b date\n@data\n'y z',2017-01-01\n{1 ?}\n", uint8(0))
	f.Add("@attribute a real\n@data\n% c\n1.5\n\"a\\\"\"\n{}\n", uint8(7))
	f.Fuzz(func(t *testing.T, text string, chunkSize uint8) {
		o := source.Options{Formats: []source.Format{arff.Format}}
		_, _ = sourcetest.ReadTwice(t, o, "@relation r\n"+text, chunkSize)
	})
}
