package safetext

import (
	"testing"

	. "example.com/rarebit/internal/testkit"
)

func TestLogTextStaysText(t *testing.T) {
	for text, want := range map[string]string{
		"plain":     "plain",
		"-1.5":      "-1.5",
		"=1+1":      "'=1+1",
		"@x":        "'@x",
		"-2+3":      "'-2+3",
		"\t=x":      `\t=x`,
		`a,"b"`:     `"a,""b"""`,
		"a;=b":      `"a;'=b"`,
		"\x1b[2J\n": `\x1b[2J\n`,
		"\u202eexe": `\u202eexe`,
	} {
		Equal(t, "the cell", string(AppendCell(nil, text)), want)
	}
	Equal(t, "JSON", string(Must(JSON("<\u009b\x7f"))(t)), `"\u003c\u009b\u007f"`)
}

func TestAppendStringEqualsJSON(t *testing.T) {
	for r := range rune(0x2100) {
		text := "a" + string(r) + "\xff"[:r%2]
		Equal(t, "the string", string(AppendString(nil, text)), string(Must(JSON(text))(t)))
	}
}
