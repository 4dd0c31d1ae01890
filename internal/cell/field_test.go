package cell

import (
	"fmt"
	"testing"

	. "example.com/rarebit/internal/testkit"
)

func TestNamesAreFoundByFoldingUnlessTheyAreTwins(t *testing.T) {
	index := NewIndex([]Field{{Name: "Dst Port"}, {Name: "Status"}, {Name: "status"}, {Name: "Größe"}})
	for _, c := range []struct {
		name  string
		twins []string
		first int
		all   string
	}{
		{" dst_port ", nil, 0, "[0]"},
		{"GRÖßE", nil, 3, "[3]"},
		{"status", nil, 2, "[2 1]"},
		{"STATUS", nil, 1, "[1 2]"},
		{"status", []string{"Status", "status"}, 2, "[2]"},
		{"dst_port", []string{"Dst Port", "dst_port"}, -1, "[]"},
		{"port", nil, -1, "[]"},
	} {
		Equal(t, c.name, index.Find(c.name, c.twins), c.first)
		Equal(t, "all of "+c.name, fmt.Sprint(index.All(c.name, c.twins)), c.all)
	}
	Equal(t, "the lookalikes", fmt.Sprint(index.Lookalikes()), "[[1 2]]")
	Equal(t, "listed", Listed([]string{"a", "Dst Port"}, "DST_PORT"), true)
	Equal(t, "not listed", Listed([]string{"a"}, "b"), false)
}

func TestCleanSpellsBytesThatAreNotUTF8(t *testing.T) {
	for text, want := range map[string]string{"é": "é", "x\x96y": `x\x96y`, "\xc3": `\xc3`, "\ufffd\xff": "\ufffd" + `\xff`} {
		Equal(t, "the text", Clean(text), want)
	}
}
